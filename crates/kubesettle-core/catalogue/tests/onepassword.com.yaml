apiVersion: onepassword.com/v1
kind: OnePasswordItem
metadata: {name: ready-synced}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: onepassword.com/v1
kind: OnePasswordItem
metadata: {name: progressing-refused}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: onepassword.com/v1
kind: OnePasswordItem
metadata: {name: progressing-new}
