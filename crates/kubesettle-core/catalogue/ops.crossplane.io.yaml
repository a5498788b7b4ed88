# Source: github.com/crossplane/crossplane, apis/ops/v1alpha1/conditions.go and
# internal/controller/ops/operation/reconciler.go
- group: ops.crossplane.io
  kind: Operation
  # It stays Unknown while there are retries left.
  failed: condition('Succeeded').status == 'False'
  awaits: [Succeeded]
- group: ops.crossplane.io
  kind: CronOperation
  suspended: metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
  current: condition('Scheduling').status == 'True'
- group: ops.crossplane.io
  kind: WatchOperation
  suspended: metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
  current: condition('Watching').status == 'True'
