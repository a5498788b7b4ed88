# Source: github.com/open-telemetry/opentelemetry-operator, internal/status/collector/collector.go and handle.go, the
# collector's controller and the Instrumentation types
- group: opentelemetry.io
  kind: OpenTelemetryCollector
  suspended: spec.?managementState.orValue('') == 'unmanaged'
  # statusReplicas reads READY/ALL. A sidecar has none, nor has a DaemonSet in older releases.
  current: >-
    !has(status.scale) || !has(status.scale.statusReplicas)
    ? has(status.version) && spec.?mode.orValue('') in ['sidecar', 'daemonset']
    : spec.?mode.orValue('') == 'sidecar'
    || (spec.?mode.orValue('') == 'daemonset' || has(spec.autoscaler)
    ? status.scale.statusReplicas != '0/0'
    && status.scale.statusReplicas.split('/')[0] == status.scale.statusReplicas.split('/')[1]
    : status.scale.statusReplicas.split('/').all(n, int(n) == spec.?replicas.orValue(1)))
  # It matches no node, unless it has only just been created.
  unknown: spec.?mode.orValue('') == 'daemonset' && status.?scale.?statusReplicas.orValue('') == '0/0'
- group: opentelemetry.io
  kind: Instrumentation
  # A webhook reads it when a pod is created. Nothing reports its readiness.
  current: "true"
