apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: ready-reconciled}
status: {conditions: [{type: Synced, status: "True"}]}
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: progressing-new}
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: progressing-not-unsealed}
status: {conditions: [{type: Synced, status: "False"}]}
