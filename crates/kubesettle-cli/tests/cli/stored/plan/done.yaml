apiVersion: v1
kind: ConfigMap
metadata: {name: done}
data: {a: "1"}
