apiVersion: eventing.knative.dev/v1
kind: Broker
metadata: {name: ready-addressable}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: progressing-new}
