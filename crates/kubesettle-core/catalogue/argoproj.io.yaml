# Source: github.com/argoproj/argo-rollouts, pkg/apis/rollouts/v1alpha1/{types,analysis_types,experiment_types}.go,
# utils/rollout/rolloututil.go and rollout/sync.go;
# github.com/argoproj/argo-workflows,
# pkg/apis/workflow/v1alpha1/{workflow_phase,cron_workflow_types,workflow_template_types}.go;
# github.com/argoproj/argo-cd, pkg/apis/application/v1alpha1/{types,applicationset_types,app_project_types}.go,
# controller/appcontroller.go and util/argo/argo.go;
# github.com/argoproj/argo-events, pkg/apis/events/v1alpha1/{eventbus,eventsource,sensor}_types.go
- group: argoproj.io
  kind: Rollout
  # Degraded is not final unless the update was aborted. A pause step is waited on, since the update is not through.
  # Controllers before 1.0 report no phase, and the earliest keep the stable revision under the strategy.
  suspended: spec.?paused.orValue(false)
  # A change to the workload that it refers to does not move its own generation.
  inProgress: >-
    has(status.workloadObservedGeneration) && status.workloadObservedGeneration
    != metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue(status.workloadObservedGeneration)
  # After a change of replicas, the first status has the new generation with the phase and the counts from before.
  failed: >-
    status.?abort.orValue(false) && !(has(status.replicas) && status.replicas < spec.?replicas.orValue(1))
  current: >-
    has(status.phase) ? (status.phase == 'Healthy'
    && (!has(status.updatedReplicas) || status.updatedReplicas == spec.?replicas.orValue(1))
    && (!has(status.availableReplicas) || status.availableReplicas >= spec.?replicas.orValue(1))
    && (!has(status.stableRS) || !has(status.currentPodHash) || status.stableRS == status.currentPodHash)) :
    (status.?stableRS.or(status.?canary.?stableRS).or(status.?blueGreen.?activeSelector).value()
    == status.currentPodHash
    && status.?blueGreen.?activeSelector.orValue(status.currentPodHash) == status.currentPodHash
    && status.?updatedReplicas.orValue(0) == spec.?replicas.orValue(1)
    && status.?replicas.orValue(0) == spec.?replicas.orValue(1)
    && status.?availableReplicas.orValue(0) == spec.?replicas.orValue(1)
    && condition('InvalidSpec').status != 'True')
- group: argoproj.io
  kind: AnalysisRun
  failed: status.?phase.orValue('') in ['Failed', 'Error', 'Inconclusive']
  current: status.phase == 'Successful'
- group: argoproj.io
  kind: Experiment
  # With no duration and no required analysis, it runs until it is stopped.
  failed: status.?phase.orValue('') in ['Failed', 'Error', 'Inconclusive']
  current: >-
    status.phase == 'Successful'
    || (status.phase == 'Running' && has(status.availableAt) && !has(spec.duration)
    && !spec.?analyses.orValue([]).exists(a, a.?requiredForCompletion.orValue(false)))
- group: argoproj.io
  kind: [AnalysisTemplate, ClusterAnalysisTemplate, WorkflowTemplate, ClusterWorkflowTemplate, AppProject]
  # Nothing reports on them.
  current: "true"
- group: argoproj.io
  kind: Workflow
  suspended: spec.?suspend.orValue(false)
  failed: status.?phase.orValue('') in ['Failed', 'Error']
  current: status.phase == 'Succeeded'
- group: argoproj.io
  kind: CronWorkflow
  # It may have no status until its first run.
  suspended: spec.?suspend.orValue(false)
  current: condition('SpecError').status != 'True' && condition('SubmissionError').status != 'True'
- group: argoproj.io
  kind: Application
  # Without automated sync, the spec takes effect only when someone syncs. The manifest, which has no uid, asks for
  # that; the live object is suspended while it is out of sync and no operation runs or has failed.
  suspended: >-
    !(spec.?syncPolicy.?automated.hasValue() && spec.?syncPolicy.?automated.?enabled.orValue(true))
    && (!has(metadata.uid) || (status.?sync.?status.orValue('') == 'OutOfSync'
    && status.?operationState.?phase.orValue('Succeeded') == 'Succeeded'))
  # There is no observedGeneration, but comparedTo holds the sources and destination that the status describes. Go
  # drops their empty fields, except in Helm's values, which lose only their nulls. Older releases add the server to a
  # destination that has a name, and do not record ignoreDifferences.
  inProgress: >-
    status.?operationState.?phase.orValue('') in ['Running', 'Terminating']
    || 'argocd.argoproj.io/refresh' in metadata.?annotations.orValue({})
    || spec.?destination.?namespace.orValue('') != status.?sync.?comparedTo.?destination.?namespace.orValue('')
    || ['server', 'name'].exists(key,
    !(spec.?destination[?key].orValue('') in ['', status.?sync.?comparedTo.?destination[?key].orValue('')]))
    || (status.?sync.?comparedTo.?ignoreDifferences.hasValue()
    && omitEmpty(status.sync.comparedTo.ignoreDifferences) != omitEmpty(spec.?ignoreDifferences.orValue([])))
    || (has(spec.sourceHydrator)
    ? status.?sourceHydrator.?currentOperation.?phase.orValue('') != 'Hydrated'
    || omitEmpty(status.sourceHydrator.currentOperation.?sourceHydrator.orValue({})) != omitEmpty(spec.sourceHydrator)
    || (has(status.sourceHydrator.currentOperation.hydratedSHA) && !has(spec.sourceHydrator.hydrateTo)
    && status.sourceHydrator.currentOperation.hydratedSHA != status.?sync.?revision.orValue('')
    && status.?reconciledAt.orValue('') <= status.sourceHydrator.currentOperation.?finishedAt.orValue(''))
    : [[spec, status.?sync.?comparedTo.orValue({})].map(o,
    (size(o.?sources.orValue([])) > 0 ? o.sources : [o.?source.orValue({})])
    .map(s, [omitEmpty(s), omitNull(s.?helm.?valuesObject.orValue({}))]))].exists(pair, pair[0] != pair[1]))
  # A failed hook leaves it Synced and Healthy. A failed sync of another revision no longer matters.
  current: >-
    status.sync.status == 'Synced' && status.health.status == 'Healthy'
    && !status.?conditions.orValue([]).exists(c, c.type in ['InvalidSpecError', 'ComparisonError'])
    && !(status.?operationState.?phase.orValue('') in ['Failed', 'Error']
    && status.operationState.?syncResult.?revision.orValue('') == status.sync.?revision.orValue('')
    && status.operationState.?syncResult.?revisions.orValue([]) == status.sync.?revisions.orValue([]))
  # One patch writes comparedTo with the results of that comparison.
  dated: >-
    has(status.sync.comparedTo) && !has(spec.sourceHydrator)
    && has(status.sync.comparedTo.ignoreDifferences) == has(spec.ignoreDifferences)
  message: >-
    (status.?conditions.orValue([]).filter(c, c.type.endsWith('Error')).map(c, c.message)
    + [status.?operationState.?phase.orValue('Succeeded') != 'Succeeded' ? status.operationState.?message.orValue('')
    : status.sync.status == 'Synced' && status.health.status == 'Healthy' ? 'its newest spec has not been compared yet'
    : status.sync.status + ' and ' + status.health.status])[0]
- group: argoproj.io
  kind: ApplicationSet
  # This shows that its Applications are written, not that they are healthy.
  inProgress: condition('ErrorOccurred').status == 'True' || condition('RolloutProgressing').status == 'True'
  awaits: [ResourcesUpToDate]
- group: argoproj.io
  kind: EventBus
  awaits: [Configured, Deployed]
- group: argoproj.io
  kind: EventSource
  awaits: [SourcesProvided, Deployed]
- group: argoproj.io
  kind: Sensor
  awaits: [DependenciesProvided, TriggersProvided, Deployed]
