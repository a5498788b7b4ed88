apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: ready-available}
spec: {paused: false}
status: {phase: Provisioned, conditions: [{type: Available, status: "True"}, {type: RollingOut, status: "False"}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: ready-v1beta1}
spec: {paused: false}
status: {phase: Provisioned, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: ready-upgrade-deferred}
spec: {paused: false}
status:
  phase: Provisioned
  conditions:
    - {type: Available, status: "True"}
    - {type: TopologyReconciled, status: "False", reason: MachineDeploymentsUpgradeDeferred}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: progressing-new}
spec: {paused: false}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: progressing-no-control-plane}
spec: {paused: false}
status: {phase: Provisioned, conditions: [{type: Available, status: "False"}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: progressing-rolling-out}
spec: {paused: false}
status: {phase: Provisioned, conditions: [{type: Available, status: "True"}, {type: RollingOut, status: "True"}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: progressing-rolling-out-v1beta1}
spec: {paused: false}
status:
  phase: Provisioned
  v1beta2: {conditions: [{type: RollingOut, status: "True"}]}
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: progressing-upgrade-pending}
spec: {paused: false}
status:
  phase: Provisioned
  conditions:
    - {type: Ready, status: "True"}
    - {type: TopologyReconciled, status: "False", reason: ControlPlaneUpgradePending}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: failed-for-good}
spec: {paused: false}
status: {phase: Failed, failureMessage: no such region}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: suspended-by-spec}
spec: {paused: true}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: ready-reconciled}
status: {observedGeneration: 1, conditions: [{type: VariablesReady, status: "True"}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: progressing-variables}
status: {observedGeneration: 1, conditions: [{type: VariablesReconciled, status: "False"}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: progressing-new}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: ready-rolled-out}
spec: {replicas: 2}
status: {phase: Running, replicas: 2, availableReplicas: 2, upToDateReplicas: 2}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: ready-v1beta1}
spec: {replicas: 2}
status: {phase: Running, replicas: 2, availableReplicas: 2, updatedReplicas: 2}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: ready-at-zero}
spec: {replicas: 0}
status: {phase: Running}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: ready-on-delete}
spec: {replicas: 2, rollout: {strategy: {type: OnDelete}}}
status: {phase: Running, replicas: 2, availableReplicas: 2, upToDateReplicas: 0}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: progressing-old-machines}
spec: {replicas: 2}
status:
  phase: Running
  replicas: 2
  availableReplicas: 2
  upToDateReplicas: 1
  conditions:
    - {type: Available, status: "True"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: progressing-new}
spec: {replicas: 0}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: suspended-by-spec}
spec: {replicas: 2, paused: true}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: ready-available}
spec: {replicas: 1}
status: {observedGeneration: 1, replicas: 1, availableReplicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: progressing-new}
spec: {replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: suspended-by-annotation, annotations: {cluster.x-k8s.io/paused: ""}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: ready-running}
spec: {replicas: 2}
status: {phase: Running, readyReplicas: 2}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: progressing-provisioned}
status: {phase: Provisioned}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: progressing-new}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: suspended-with-its-cluster}
status: {phase: Running, conditions: [{type: Paused, status: "True"}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: ready-running}
status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: NodeHealthy, status: "True"}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: progressing-no-node}
status: {phase: Provisioned, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: progressing-sick-node}
status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: NodeHealthy, status: "False"}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: failed-for-good}
status: {phase: Failed}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: suspended-by-annotation, annotations: {cluster.x-k8s.io/paused: ""}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: ready-watching}
status: {conditions: [{type: RemediationAllowed, status: "True"}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: progressing-too-many-unhealthy}
status: {conditions: [{type: RemediationAllowed, status: "False"}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: progressing-new}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: suspended-by-annotation, annotations: {cluster.x-k8s.io/paused: ""}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: progressing-with-a-failed-machine-set}
spec: {replicas: 1}
status: {phase: Failed, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: progressing-short-of-machines}
spec: {replicas: 3}
status: {phase: Running, readyReplicas: 1}
