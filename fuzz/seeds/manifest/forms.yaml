apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    labels: &labels {app: web, "on": !!str yes}
    annotations: {kubesettle/wave: "1", kubesettle/timeout: 1m, kubesettle/depends-on: secret/key, helm.sh/hook: pre-install}
  spec:
    replicas: 0x2
    selector: {matchLabels: {<<: *labels}}
    template: {spec: {containers: [{name: a, image: "a:1", args: [cat, -, done:, "it\'s"]}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
data: {a: aGk=}
stringData:
  1.5e7: |
    text
