apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: ready-complete}
spec: {version: 12.0.0}
status: {stage: complete, stageStatus: success, conditions: [{type: GrafanaReady, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: ready-early-release}
spec: {version: 10.0.0}
status: {stage: complete, stageStatus: success}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: progressing-unreachable}
spec: {version: 12.0.0}
status: {stage: complete, stageStatus: failed, lastMessage: Connection refused}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: progressing-old-generation, generation: 2}
spec: {version: 12.0.0}
status:
  stage: complete
  stageStatus: success
  conditions: [{type: GrafanaReady, status: "True", observedGeneration: 1}]
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: progressing-new}
spec: {version: 12.0.0}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: DashboardSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: DashboardSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: ready-early-release}
spec: {resyncPeriod: 5m}
status: {hash: abc}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: progressing-no-instance}
spec: {resyncPeriod: 5m}
status: {hash: abc, conditions: [{type: NoMatchingInstance, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: DatasourceSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: DatasourceSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: ready-early-release}
spec: {resyncPeriod: 5m}
status: {hash: abc}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: progressing-no-instance}
spec: {resyncPeriod: 5m}
status: {hash: abc, conditions: [{type: NoMatchingInstance, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: FolderSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: FolderSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: ready-early-release}
spec: {resyncPeriod: 5m}
status: {hash: abc}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: progressing-no-instance}
spec: {resyncPeriod: 5m}
status: {hash: abc, conditions: [{type: NoMatchingInstance, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaAlertRuleGroup
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: AlertGroupSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaAlertRuleGroup
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: AlertGroupSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaAlertRuleGroup
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaContactPoint
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: ContactPointSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaContactPoint
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: ContactPointSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaContactPoint
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaLibraryPanel
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: LibraryPanelSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaLibraryPanel
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: LibraryPanelSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaLibraryPanel
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaMuteTiming
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: MuteTimingSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaMuteTiming
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: MuteTimingSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaMuteTiming
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicy
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: NotificationPolicySynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicy
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: NotificationPolicySynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicy
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationTemplate
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: NotificationTemplateSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationTemplate
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: NotificationTemplateSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationTemplate
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaServiceAccount
metadata: {name: ready-applied}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: ServiceAccountSynchronized, status: "True"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaServiceAccount
metadata: {name: progressing-refused}
spec: {resyncPeriod: 5m}
status: {conditions: [{type: ServiceAccountSynchronized, status: "False"}]}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaServiceAccount
metadata: {name: progressing-new}
spec: {resyncPeriod: 5m}
