# Source: github.com/kedacore/keda, apis/keda/v1alpha1/condition_types.go and
# controllers/keda/{scaledobject,scaledjob,triggerauthentication}_controller.go
- group: keda.sh
  kind: [ScaledObject, ScaledJob]
  # Active is False while there is no load. Fallback is True while a scaler cannot get its metric.
  suspended: >-
    !(metadata.?annotations[?'autoscaling.keda.sh/paused'].orValue('false')
    in ['false', 'False', 'FALSE', 'f', 'F', '0'])
  # The status names no generation, but a ScaledObject's lists the types of its triggers.
  inProgress: >-
    condition('Fallback').status == 'True'
    || (kind == 'ScaledObject' && status.?triggersTypes.orValue('') != ''
    && !sets.equivalent(status.triggersTypes.split(','), spec.triggers.map(trigger, trigger.type)))
  current: condition('Ready').status == 'True'
- group: keda.sh
  kind: [TriggerAuthentication, ClusterTriggerAuthentication]
  # Their status only lists what uses them.
  current: "true"
