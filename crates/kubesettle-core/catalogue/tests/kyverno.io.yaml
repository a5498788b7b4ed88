apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: progressing-new}
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: ready-on-old-controller}
status: {ready: true}
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: progressing-not-loaded}
status: {conditions: [{type: Ready, status: "False", reason: Failed}]}
---
apiVersion: kyverno.io/v2
kind: PolicyException
metadata: {name: ready-without-status}
