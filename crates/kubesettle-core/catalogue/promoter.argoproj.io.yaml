# Source: github.com/argoproj-labs/gitops-promoter, docs/crd-specs.md
- group: promoter.argoproj.io
  kind:
    - ArgoCDCommitStatus
    - ChangeTransferPolicy
    - ClusterScmProvider
    - CommitStatus
    - DependentsSuccessfulCommitStatus
    - GitCommitStatus
    - GitRepository
    - PromotionStrategy
    - PullRequest
    - ScheduledCommitStatus
    - ScmProvider
    - TimedCommitStatus
    - WebRequestCommitStatus
  # Ready means that it is reconciled. A promotion that waits at a gate is its normal work.
  current: condition('Ready').status == 'True'
- group: promoter.argoproj.io
  kind: ControllerConfiguration
  # Nothing reports on it.
  current: "true"
