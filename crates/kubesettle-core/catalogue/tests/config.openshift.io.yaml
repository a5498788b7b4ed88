apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: ready-not-upgradeable}
status:
  conditions:
    - {type: Available, status: "True"}
    - {type: Progressing, status: "False"}
    - {type: Degraded, status: "False"}
    - {type: Upgradeable, status: "False"}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: progressing-degraded}
status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "True"}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: progressing-new}
