# Source: github.com/kubeflow/spark-operator, internal/controller/sparkapplication/controller.go and
# internal/controller/scheduledsparkapplication/controller.go
- group: sparkoperator.k8s.io
  kind: SparkApplication
  suspended: spec.?suspend.orValue(false)
  # FAILING and SUBMISSION_FAILED become FAILED once no tries are left. One that always restarts never completes.
  failed: status.?applicationState.?state.orValue('') == 'FAILED'
  current: >-
    status.applicationState.state == 'COMPLETED'
    || (status.applicationState.state == 'RUNNING' && spec.?restartPolicy.?type.orValue('') == 'Always')
  # A stream runs for good and a batch ends, and with no restart policy nothing says which this is.
  unknown: status.applicationState.state == 'RUNNING' && spec.?restartPolicy.?type.orValue('') == ''
  message: status.applicationState.errorMessage
- group: sparkoperator.k8s.io
  kind: ScheduledSparkApplication
  suspended: spec.?suspend.orValue(false)
  failed: status.?scheduleState.orValue('') == 'FailedValidation'
  current: status.scheduleState == 'Scheduled'
