apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: ready-without-status}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: progressing-spreading}
status: {conditions: [{type: Reconciled, status: "False"}]}
