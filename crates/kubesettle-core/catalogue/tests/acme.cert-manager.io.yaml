apiVersion: acme.cert-manager.io/v1
kind: Order
metadata: {name: ready-valid}
status: {state: valid}
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata: {name: progressing-not-finalized}
status: {state: ready}
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata: {name: progressing-new}
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata: {name: failed-invalid}
status: {state: invalid}
