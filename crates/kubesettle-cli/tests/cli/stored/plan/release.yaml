apiVersion: batch/v1
kind: Job
metadata: {name: warm-up, annotations: {argocd.argoproj.io/hook: PreSync}}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {testkit/run: "0"}}
    spec:
      restartPolicy: Never
      containers: [{name: app, image: v1}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: approval, annotations: {kubesettle/wait-for: "jsonpath={.data.approved}=yes"}}
data: {a: "1"}
