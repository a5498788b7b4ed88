apiVersion: customize.core.cnrm.cloud.google.com/v1beta1
kind: ControllerResource
metadata: {name: ready-healthy}
status: {healthy: true}
---
apiVersion: customize.core.cnrm.cloud.google.com/v1beta1
kind: ControllerResource
metadata: {name: progressing-new}
---
apiVersion: customize.core.cnrm.cloud.google.com/v1beta1
kind: ControllerReconciler
metadata: {name: ready-generation-left-at-zero, generation: 2}
status: {healthy: true, observedGeneration: 0}
---
apiVersion: customize.core.cnrm.cloud.google.com/v1beta1
kind: ControllerReconciler
metadata: {name: progressing-generation-behind, generation: 2}
status: {healthy: true, observedGeneration: 1}
