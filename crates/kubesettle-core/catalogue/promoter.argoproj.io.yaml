# Source: github.com/argoproj-labs/gitops-promoter, docs/crd-specs.md and the types in api/v1alpha1
- group: promoter.argoproj.io
  kind: ChangeTransferPolicy
  # Ready means only that it is reconciled. With autoMerge off, a proposal is all that was asked for.
  inProgress: >-
    condition('Ready').status == 'True' && (status.?proposed.?dry.?sha.orValue('') == ''
    || (spec.?autoMerge.orValue(true) && status.proposed.dry.sha != status.?active.?dry.?sha.orValue('')))
  current: condition('Ready').status == 'True'
  message: "condition('Ready').status == 'True' ? 'its proposed commit has not been promoted' : ''"
- group: promoter.argoproj.io
  kind: PromotionStrategy
  # An environment that is merged by hand also holds back the others.
  inProgress: >-
    spec.?environments.orValue([]).all(e, e.?autoMerge.orValue(true))
    && status.?environments.orValue([]).exists(e, e.?proposed.?dry.?sha.orValue('') == ''
    || e.proposed.dry.sha != e.?active.?dry.?sha.orValue(''))
  current: condition('Ready').status == 'True'
  message: >-
    status.environments.filter(e, e.?proposed.?dry.?sha.orValue('') != e.?active.?dry.?sha.orValue(''))
    .map(e, 'not promoted to ' + e.branch).join('; ')
- group: promoter.argoproj.io
  kind: [GitCommitStatus, TimedCommitStatus, WebRequestCommitStatus]
  # A gate that is closed is waited on, as a Rollout's pause is. Each is tried again, so a failure is not final.
  inProgress: status.?environments.orValue([]).exists(e, e.?phase.orValue('') in ['pending', 'failure'])
  current: condition('Ready').status == 'True'
  message: status.environments.filter(e, e.phase != 'success').map(e, e.branch + ' is ' + e.phase).join('; ')
- group: promoter.argoproj.io
  kind: [ArgoCDCommitStatus, ClusterScmProvider, CommitStatus, DependentsSuccessfulCommitStatus, GitRepository,
    PullRequest, ScheduledCommitStatus, ScmProvider]
  # A CommitStatus has the phase that its spec gives it.
  current: condition('Ready').status == 'True'
- group: promoter.argoproj.io
  kind: ControllerConfiguration
  # Nothing reports on it.
  current: "true"
