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
