# Source: github.com/DataDog/datadog-operator, pkg/condition/condition.go, the monitor's controller and the SLO types;
# github.com/DataDog/datadog-agent, pkg/clusteragent/externalmetrics/model/datadogmetricinternal.go
- group: datadoghq.com
  kind: DatadogAgent
  inProgress: condition('DatadogAgentReconcileError').status == 'True'
  # A part is called Running from its first ready pod on, so the pods are counted.
  current: >-
    (has(status.agent)
    ? status.agent.desired > 0
    && status.agent.ready == status.agent.desired && status.agent.upToDate == status.agent.desired
    : has(status.clusterAgent) && spec.?override.?nodeAgent.?disabled.orValue(false))
    && ['clusterAgent', 'clusterChecksRunner'].all(part, !(part in status)
    || spec.?override[?part].?replicas.orValue(1) == 0
    || (status[part].state == 'Running' && status[part].readyReplicas == status[part].replicas))
  # It matches no node, unless it has only just been created.
  unknown: >-
    status.?agent.?desired.orValue(1) == 0
    && status.?clusterAgent.?state.orValue('Running') == 'Running'
    && status.?clusterAgent.?readyReplicas.orValue(0) == status.?clusterAgent.?replicas.orValue(0)
- group: datadoghq.com
  kind: DatadogMetric
  # Only a metric that an autoscaler uses is queried, and so found valid.
  current: >-
    condition('Error').status != 'True'
    && (condition('Valid').status == 'True' || condition('Active').status == 'False')
- group: datadoghq.com
  kind: DatadogMonitor
  # Whether the monitor alerts is no concern of its rollout.
  current: has(status.id) && condition('Error').status != 'True'
- group: datadoghq.com
  kind: DatadogSLO
  current: status.syncStatus == 'OK'
