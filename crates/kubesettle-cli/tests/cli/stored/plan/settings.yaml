apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {version: "${{ params.version }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: not-a-real-one}
