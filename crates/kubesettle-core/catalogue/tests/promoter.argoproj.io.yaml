apiVersion: promoter.argoproj.io/v1alpha1
kind: PromotionStrategy
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: PromotionStrategy
metadata: {name: progressing-new}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: PromotionStrategy
metadata: {name: progressing-old-spec, generation: 2}
status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: CommitStatus
metadata: {name: ready-with-gate-closed}
status: {phase: pending, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: ScmProvider
metadata: {name: progressing-in-error}
status: {conditions: [{type: Ready, status: "False", reason: ReconciliationError}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: ControllerConfiguration
metadata: {name: ready-without-status}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: ChangeTransferPolicy
metadata: {name: ready-promoted}
spec: {autoMerge: true}
status: {proposed: {dry: {sha: b}}, active: {dry: {sha: b}}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: PromotionStrategy
metadata: {name: ready-promoted}
spec: {environments: [{branch: prod, autoMerge: true}]}
status:
  environments: [{branch: prod, proposed: {dry: {sha: b}}, active: {dry: {sha: b}}}]
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: ChangeTransferPolicy
metadata: {name: progressing-at-a-gate}
spec: {autoMerge: true}
status: {proposed: {dry: {sha: b}}, active: {dry: {sha: a}}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: PromotionStrategy
metadata: {name: progressing-at-a-gate}
spec: {environments: [{branch: prod, autoMerge: true}]}
status:
  environments: [{branch: prod, proposed: {dry: {sha: b}}, active: {dry: {sha: a}}}]
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: ChangeTransferPolicy
metadata: {name: ready-merged-by-hand}
spec: {autoMerge: false}
status: {proposed: {dry: {sha: b}}, active: {dry: {sha: a}}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: PromotionStrategy
metadata: {name: ready-merged-by-hand}
spec: {environments: [{branch: prod, autoMerge: false}]}
status:
  environments: [{branch: prod, proposed: {dry: {sha: b}}, active: {dry: {sha: a}}}]
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: TimedCommitStatus
metadata: {name: ready-open}
status: {environments: [{branch: prod, phase: success}], conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: TimedCommitStatus
metadata: {name: progressing-closed}
status: {environments: [{branch: prod, phase: pending}], conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: TimedCommitStatus
metadata: {name: progressing-refused}
status: {environments: [{branch: prod, phase: failure}], conditions: [{type: Ready, status: "True"}]}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: TimedCommitStatus
metadata: {name: progressing-new}
---
apiVersion: promoter.argoproj.io/v1alpha1
kind: ScmProvider
metadata: {name: progressing-new}
