apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: ready-without-status}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: progressing-spreading}
status: {conditions: [{type: Reconciled, status: "False"}]}
