apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: ready-installed}
status: {installedCSV: op.v1, currentCSV: op.v1, state: AtLatestKnown}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: progressing-new}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: progressing-first-approval}
status:
  currentCSV: op.v2
  state: UpgradePending
  conditions: [{type: InstallPlanPending, status: "True", reason: RequiresApproval}]
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: ready-upgrade-not-approved}
status:
  installedCSV: op.v1
  currentCSV: op.v2
  state: UpgradePending
  conditions: [{type: InstallPlanPending, status: "True", reason: RequiresApproval}]
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: progressing-upgrading}
status: {installedCSV: op.v1, currentCSV: op.v2, state: UpgradePending}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: progressing-unresolved}
status:
  installedCSV: op.v1
  currentCSV: op.v1
  state: AtLatestKnown
  conditions: [{type: ResolutionFailed, status: "True"}]
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: ready-succeeded}
status: {phase: Succeeded}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: progressing-new}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: failed-for-good}
status: {phase: Failed, reason: InstallComponentFailedNoRetry}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: progressing-after-failure}
status: {phase: Failed}
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: ready-complete}
spec: {approved: true}
status: {phase: Complete}
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: progressing-installing}
spec: {approved: true}
status: {phase: Installing}
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: failed-to-install}
spec: {approved: true}
status: {phase: Failed}
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: suspended-not-approved}
spec: {approval: Manual, approved: false}
status: {phase: RequiresApproval}
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: ready-connected}
status: {connectionState: {lastObservedState: READY}}
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: progressing-unreachable}
status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}
