# Source: github.com/grafana/grafana-operator, controllers/*_controller.go and controllers/controller_shared.go
- group: grafana.integreatly.org
  kind: Grafana
  suspended: spec.?suspend.orValue(false)
  # Early releases have no GrafanaReady condition.
  current: >-
    status.stage == 'complete' && status.stageStatus == 'success' && condition('GrafanaReady').status != 'False'
  message: status.lastMessage
- group: grafana.integreatly.org
  kind: GrafanaDashboard
  suspended: spec.?suspend.orValue(false)
  # Early releases have no conditions for this kind and the next two, and record the hash of what they applied.
  current: >-
    condition('DashboardSynchronized').status == 'True'
    || (!has(status.conditions) && has(status.hash) && !status.?NoMatchingInstances.orValue(false))
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaDatasource
  suspended: spec.?suspend.orValue(false)
  current: >-
    condition('DatasourceSynchronized').status == 'True'
    || (!has(status.conditions) && has(status.hash) && !status.?NoMatchingInstances.orValue(false))
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaFolder
  suspended: spec.?suspend.orValue(false)
  current: >-
    condition('FolderSynchronized').status == 'True'
    || (!has(status.conditions) && has(status.hash) && !status.?NoMatchingInstances.orValue(false))
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaAlertRuleGroup
  awaits: [AlertGroupSynchronized]
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaContactPoint
  awaits: [ContactPointSynchronized]
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaLibraryPanel
  awaits: [LibraryPanelSynchronized]
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaMuteTiming
  awaits: [MuteTimingSynchronized]
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaNotificationPolicy
  awaits: [NotificationPolicySynchronized]
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaNotificationTemplate
  awaits: [NotificationTemplateSynchronized]
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
- group: grafana.integreatly.org
  kind: GrafanaServiceAccount
  awaits: [ServiceAccountSynchronized]
  message: condition('InvalidSpec').message + condition('NoMatchingInstance').message
