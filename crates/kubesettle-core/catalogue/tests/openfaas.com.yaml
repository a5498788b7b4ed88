apiVersion: openfaas.com/v1
kind: Function
metadata: {name: ready-healthy}
spec: {name: resize}
status: {replicas: 1, conditions: [{type: Ready, status: "True"}, {type: Healthy, status: "True"}]}
---
apiVersion: openfaas.com/v1
kind: Function
metadata: {name: ready-idle}
spec: {labels: {com.openfaas.scale.zero: "true"}}
status: {conditions: [{type: Ready, status: "True"}, {type: Healthy, status: "False"}]}
---
apiVersion: openfaas.com/v1
kind: Function
metadata: {name: progressing-no-pod-yet}
spec: {name: resize}
status: {conditions: [{type: Ready, status: "True"}, {type: Healthy, status: "False"}]}
---
apiVersion: openfaas.com/v1
kind: Function
metadata: {name: progressing-stalled}
spec: {name: resize}
status: {conditions: [{type: Stalled, status: "True"}]}
---
apiVersion: openfaas.com/v1
kind: Function
metadata: {name: progressing-new}
spec: {name: resize}
