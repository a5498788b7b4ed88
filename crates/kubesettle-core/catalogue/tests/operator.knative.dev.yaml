apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata: {name: ready-installed}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: operator.knative.dev/v1beta1
kind: KnativeEventing
metadata: {name: progressing-new}
