# Source: github.com/karmada-io/karmada, pkg/apis/work/v1alpha2/binding_types.go, pkg/util/helper/workstatus.go and
# pkg/controllers/status/work_status_controller.go
- group: work.karmada.io
  kind: [ResourceBinding, ClusterResourceBinding]
  # The binding of a dependency follows another binding and is not scheduled itself.
  inProgress: >-
    condition('Scheduled').status == 'False'
    || (has(status.schedulerObservedGeneration) && status.schedulerObservedGeneration < metadata.?generation.orValue(0))
  current: condition('FullyApplied').status == 'True' && status.aggregatedStatus.all(s, s.health == 'Healthy')
  # In older releases, a kind that has no health check stays Unknown. For a workload it means that no report has come.
  unknown: >-
    condition('FullyApplied').status == 'True' && spec.?replicas.orValue(0) == 0
    && status.aggregatedStatus.all(s, s.?applied.orValue(false) && s.health in ['Healthy', 'Unknown'])
