apiVersion: customize.core.cnrm.cloud.google.com/v1beta1
kind: ControllerResource
metadata: {name: ready-healthy}
status: {healthy: true}
---
apiVersion: customize.core.cnrm.cloud.google.com/v1beta1
kind: ControllerResource
metadata: {name: progressing-new}
