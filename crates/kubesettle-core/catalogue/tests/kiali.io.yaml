apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {name: ready-reconciled}
status: {conditions: [{type: Running, status: "True", reason: Successful}, {type: Successful, status: "True"}]}
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {name: progressing-running}
status: {conditions: [{type: Running, status: "True", reason: Running}]}
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {name: progressing-retried}
status: {conditions: [{type: Running, status: "False", reason: Running}, {type: Failure, status: "True"}]}
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {name: progressing-new}
