# Source: github.com/prometheus-operator/prometheus-operator, pkg/operator/statefulset_reporter.go,
# pkg/prometheus/agent/operator.go and pkg/apis/monitoring/v1/types.go
- group: monitoring.coreos.com
  kind: [Alertmanager, Prometheus, PrometheusAgent, ThanosRuler]
  suspended: spec.?paused.orValue(false)
  # Available counts the pods of every revision, and gets the new generation whichever pods there are.
  inProgress: >-
    (status.?updatedReplicas.orValue(0) < status.?replicas.orValue(0)
    && spec.?updateStrategy.?type.orValue('') != 'OnDelete')
    || (has(status.replicas) && has(spec.replicas) && spec.?mode.orValue('') != 'DaemonSet'
    && status.replicas != spec.replicas * (spec.?shards.orValue(0) > 0 ? spec.shards : 1))
  # It is about StatefulSets, of which an agent in the DaemonSet mode has none.
  current: >-
    condition('Reconciled').status == 'True'
    && (condition('Available').status == 'True' || spec.?mode.orValue('') == 'DaemonSet')
- group: monitoring.coreos.com
  kind: [AlertmanagerConfig, PodMonitor, Probe, PrometheusRule, ScrapeConfig, ServiceMonitor]
  # They get a status only under a feature gate, and only from the workloads that select them.
  current: "true"
