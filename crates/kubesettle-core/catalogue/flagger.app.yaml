# Source: github.com/fluxcd/flagger, pkg/canary/status.go, pkg/controller/scheduler.go and
# pkg/apis/flagger/v1beta1/metric.go
- group: flagger.app
  kind: Canary
  # Any phase describes the target's previous revision until the next analysis interval, so
  # src/rulebook/dependencies/flagger.rs decides when a success or a failure counts.
  suspended: spec.?suspend.orValue(false)
  current: status.phase in ['Initialized', 'Succeeded']
  message: condition('Promoted').message
- group: flagger.app
  kind: [MetricTemplate, AlertProvider]
  # Nothing reports on them.
  current: "true"
