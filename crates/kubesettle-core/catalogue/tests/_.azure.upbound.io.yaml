apiVersion: storage.azure.upbound.io/v1beta1
kind: Account
metadata: {name: ready-available}
spec: {forProvider: {}}
status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]}
---
apiVersion: storage.azure.upbound.io/v1beta1
kind: Account
metadata: {name: progressing-new}
spec: {forProvider: {}}
---
apiVersion: storage.azure.upbound.io/v1beta1
kind: Account
metadata: {name: progressing-updating}
spec: {forProvider: {}}
status:
  conditions:
    - {type: Ready, status: "True"}
    - {type: Synced, status: "True"}
    - {type: AsyncOperation, status: "False", reason: Ongoing}
---
apiVersion: storage.azure.upbound.io/v1beta1
kind: Account
metadata: {name: suspended-by-annotation, annotations: {crossplane.io/paused: "true"}}
spec: {forProvider: {}}
