apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: progressing-replica-missing}
status:
  conditions:
    - {type: Available, status: "True"}
    - {type: Degraded, status: "False"}
    - {type: DeploymentReplicasAllAvailable, status: "False"}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: ready-available}
status:
  conditions:
    - {type: Available, status: "True"}
    - {type: Progressing, status: "False"}
    - {type: Degraded, status: "False"}
    - {type: LoadBalancerManaged, status: "False"}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: progressing-rolling-out}
status: {conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True"}]}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: progressing-only-admitted}
status: {conditions: [{type: Admitted, status: "True"}]}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: progressing-new}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: progressing-short-of-replicas}
status: {conditions: [{type: Available, status: "True"}, {type: DeploymentReplicasAllAvailable, status: "False"}]}
