# Source: github.com/operator-framework/api,
# pkg/operators/v1alpha1/{subscription,installplan,catalogsource,clusterserviceversion}_types.go;
# docs.okd.io/latest/operators/admin/olm-status.html
- group: operators.coreos.com
  kind: Subscription
  # An installed operator whose upgrade awaits manual approval is where its owner wants it.
  # Whether the operator runs shows on its ClusterServiceVersion, which src/rulebook/dependencies/olm.rs reads.
  inProgress: condition('ResolutionFailed').status == 'True' || condition('InstallPlanFailed').status == 'True'
  current: >-
    status.?installedCSV.orValue('') != '' && (condition('InstallPlanPending').status == 'True'
    ? condition('InstallPlanPending').reason == 'RequiresApproval'
    : status.state == 'AtLatestKnown' && status.installedCSV == status.currentCSV)
- group: operators.coreos.com
  kind: ClusterServiceVersion
  # Failed is final only where the reason says so; otherwise the install is tried again.
  failed: status.?phase.orValue('') == 'Failed' && status.?reason.orValue('') == 'InstallComponentFailedNoRetry'
  current: status.phase == 'Succeeded'
- group: operators.coreos.com
  kind: InstallPlan
  suspended: spec.?approval.orValue('') == 'Manual' && !spec.?approved.orValue(false)
  failed: status.?phase.orValue('') == 'Failed'
  current: status.phase == 'Complete'
  message: condition('Installed').message
- group: operators.coreos.com
  kind: CatalogSource
  current: status.connectionState.lastObservedState == 'READY'
