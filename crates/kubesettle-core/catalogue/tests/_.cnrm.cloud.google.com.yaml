apiVersion: compute.cnrm.cloud.google.com/v1beta1
kind: ComputeInstance
metadata: {name: ready-stopped}
status: {currentStatus: TERMINATED, conditions: [{type: Ready, status: "True", reason: UpToDate}]}
---
apiVersion: compute.cnrm.cloud.google.com/v1beta1
kind: ComputeInstance
metadata: {name: progressing-update-refused}
status: {conditions: [{type: Ready, status: "False", reason: UpdateFailed}]}
---
apiVersion: compute.cnrm.cloud.google.com/v1beta1
kind: ComputeInstance
metadata: {name: progressing-new}
