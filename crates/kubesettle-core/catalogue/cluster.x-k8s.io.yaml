# Source: github.com/kubernetes-sigs/cluster-api, the types in api/core/v1beta1 and api/core/v1beta2,
# util/paused/paused.go and internal/controllers (cluster, machine, machinedeployment)
- group: cluster.x-k8s.io
  kind: Cluster
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
    || spec.?paused.orValue(false)
  # Only releases before v1beta2 set this phase, for a failure that they never clear.
  failed: status.?phase.orValue('') == 'Failed'
  # The summary is Ready in v1beta1 and Available in v1beta2. Both stay true during an upgrade.
  current: >-
    status.phase == 'Provisioned'
    && (condition('Available').status == 'True' || condition('Ready').status == 'True')
    && (condition('TopologyReconciled').status in ['', 'True']
    || condition('TopologyReconciled').reason.endsWith('UpgradeDeferred'))
    && !status.?v1beta2.?conditions.orValue(status.conditions).exists(c,
    c.type in ['RollingOut', 'ScalingUp', 'ScalingDown'] && c.status == 'True')
  message: status.failureMessage
- group: cluster.x-k8s.io
  kind: ClusterClass
  # The condition has one name in v1beta1 and another in v1beta2.
  current: >-
    has(status.observedGeneration)
    && condition('VariablesReconciled').status != 'False' && condition('VariablesReady').status != 'False'
- group: cluster.x-k8s.io
  kind: MachineDeployment
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
    || spec.?paused.orValue(false)
  # Available is true throughout a rollout. With OnDelete, old machines stay until someone deletes them.
  current: >-
    status.phase == 'Running' && status.?replicas.orValue(0) == spec.replicas
    && status.?availableReplicas.orValue(0) == spec.replicas
    && (status.?upToDateReplicas.orValue(status.?updatedReplicas.orValue(0)) == spec.replicas
    || spec.?rollout.?strategy.?type.orValue(spec.?strategy.?type.orValue('')) == 'OnDelete')
  message: string(status.?upToDateReplicas.orValue(status.?updatedReplicas.orValue(0))) + ' up to date'
- group: cluster.x-k8s.io
  kind: MachineSet
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
  current: >-
    has(status.observedGeneration) && status.?replicas.orValue(0) == spec.replicas
    && status.?availableReplicas.orValue(0) == spec.replicas
- group: cluster.x-k8s.io
  kind: MachinePool
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
  current: >-
    status.phase == 'Running' && condition('Ready').status in ['', 'True']
    && status.?readyReplicas.orValue(0) >= spec.?replicas.orValue(0)
  message: status.failureMessage
- group: cluster.x-k8s.io
  kind: Machine
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
  failed: status.?phase.orValue('') == 'Failed'
  # In v1beta1, Ready does not cover the node.
  current: >-
    status.phase == 'Running' && condition('Ready').status in ['', 'True']
    && condition('NodeHealthy').status in ['', 'True']
  message: status.failureMessage
- group: cluster.x-k8s.io
  kind: MachineHealthCheck
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
  awaits: [RemediationAllowed]
