apiVersion: nmstate.io/v1
kind: NodeNetworkConfigurationPolicy
metadata: {name: ready-configured}
status:
  conditions:
    - {type: Available, status: "True"}
    - {type: Degraded, status: "False"}
    - {type: Ignored, status: "False"}
---
apiVersion: nmstate.io/v1
kind: NodeNetworkConfigurationPolicy
metadata: {name: progressing-no-node}
status: {conditions: [{type: Available, status: "False", reason: NoMatchingNode}]}
---
apiVersion: nmstate.io/v1
kind: NodeNetworkConfigurationPolicy
metadata: {name: progressing-new}
