apiVersion: core.cnrm.cloud.google.com/v1beta1
kind: ConfigConnector
metadata: {name: ready-healthy}
status: {healthy: true}
---
apiVersion: core.cnrm.cloud.google.com/v1beta1
kind: ConfigConnectorContext
metadata: {name: progressing-error}
status: {healthy: false, errors: [no such account]}
---
apiVersion: core.cnrm.cloud.google.com/v1beta1
kind: ConfigConnector
metadata: {name: progressing-new}
---
apiVersion: core.cnrm.cloud.google.com/v1beta1
kind: ConfigConnector
metadata: {name: ready-generation-left-at-zero, generation: 2}
status: {healthy: true, observedGeneration: 0}
---
apiVersion: core.cnrm.cloud.google.com/v1beta1
kind: ConfigConnector
metadata: {name: progressing-generation-behind, generation: 2}
status: {healthy: true, observedGeneration: 1}
