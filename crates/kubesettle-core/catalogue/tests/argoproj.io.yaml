apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: ready-healthy, generation: 2}
spec: {replicas: 2}
status: {phase: Healthy, observedGeneration: "2"}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-new}
spec: {replicas: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-old-spec, generation: 2}
spec: {replicas: 2}
status: {phase: Healthy, observedGeneration: "1"}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-at-pause-step}
spec: {replicas: 2}
status: {phase: Paused, conditions: [{type: Available, status: "True"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-degraded}
spec: {replicas: 2}
status: {phase: Degraded}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: failed-aborted}
spec: {replicas: 2}
status: {phase: Degraded, abort: true}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-after-abort, generation: 2}
spec: {replicas: 2}
status: {phase: Degraded, abort: true, observedGeneration: "1"}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: suspended-by-spec}
spec: {paused: true}
status: {phase: Paused}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: ready-without-phase}
spec: {replicas: 2}
status: {stableRS: b, currentPodHash: b, replicas: 2, updatedReplicas: 2, availableReplicas: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: ready-at-zero-without-phase}
spec: {replicas: 0}
status: {stableRS: b, currentPodHash: b}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-without-phase}
spec: {replicas: 2}
status: {stableRS: a, currentPodHash: b, replicas: 2, updatedReplicas: 2, availableReplicas: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: ready-successful}
status: {phase: Successful}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: progressing-running}
status: {phase: Running}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: failed-inconclusive}
status: {phase: Inconclusive}
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: ready-successful}
spec: {duration: 5m}
status: {phase: Successful}
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: progressing-running}
spec: {duration: 5m}
status: {phase: Running, availableAt: "2025-01-01T00:00:00Z"}
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: ready-open-ended}
spec: {}
status: {phase: Running, availableAt: "2025-01-01T00:00:00Z"}
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: progressing-required-analysis}
spec: {analyses: [{requiredForCompletion: true}]}
status: {phase: Running, availableAt: "2025-01-01T00:00:00Z"}
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: failed-in-error}
spec: {}
status: {phase: Error}
---
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: ready-without-status}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: ready-without-status}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: ready-succeeded}
spec: {}
status: {phase: Succeeded}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: progressing-running}
spec: {}
status: {phase: Running}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: failed-in-error}
spec: {}
status: {phase: Error}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: suspended-by-spec}
spec: {suspend: true}
status: {phase: Running}
---
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: ready-before-first-run}
spec: {schedule: "@daily"}
---
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: progressing-bad-spec}
spec: {schedule: never}
status: {conditions: [{type: SpecError, status: "True"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ready-synced, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Healthy}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-new, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-old-source, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v1}}}
  health: {status: Healthy}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-out-of-sync, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: OutOfSync, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Healthy}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-degraded, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Degraded}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-hook-running, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Healthy}
  operationState: {phase: Running}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-hook-failed, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Healthy}
  operationState: {phase: Failed, message: a hook failed, syncResult: {revision: b}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ready-after-revert, uid: u}
spec: {syncPolicy: {automated: {}}, source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Healthy}
  operationState: {phase: Failed, syncResult: {revision: a}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ready-several-sources, uid: u}
spec: {syncPolicy: {automated: {}}, sources: [{repoURL: a, path: ""}, {repoURL: b}]}
status:
  sync: {status: Synced, comparedTo: {source: {repoURL: ""}, sources: [{repoURL: a}, {repoURL: b}]}}
  health: {status: Healthy}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-old-values, uid: u}
spec: {syncPolicy: {automated: {}}, source: {helm: {valuesObject: {tag: v2}}}}
status: {sync: {status: Synced, comparedTo: {source: {helm: {valuesObject: {tag: v1}}}}}, health: {status: Healthy}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: suspended-manual-manifest}
spec: {source: {repoURL: repo, targetRevision: v2}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: suspended-until-synced, uid: u}
spec: {source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: OutOfSync, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Missing}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ready-synced-by-hand, uid: u}
spec: {source: {repoURL: repo, targetRevision: v2}}
status:
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: repo, targetRevision: v2}}}
  health: {status: Healthy}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: ready-reconciled}
status: {conditions: [{type: ResourcesUpToDate, status: "True"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: progressing-new}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: progressing-rolling}
status: {conditions: [{type: ResourcesUpToDate, status: "True"}, {type: RolloutProgressing, status: "True"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: EventBus
metadata: {name: ready-reconciled}
status: {conditions: [{type: Configured, status: "True"}, {type: Deployed, status: "True"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: EventBus
metadata: {name: progressing-new}
---
apiVersion: argoproj.io/v1alpha1
kind: EventSource
metadata: {name: ready-reconciled}
status: {conditions: [{type: SourcesProvided, status: "True"}, {type: Deployed, status: "True"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: EventSource
metadata: {name: progressing-new}
---
apiVersion: argoproj.io/v1alpha1
kind: Sensor
metadata: {name: ready-reconciled}
status:
  conditions:
    - {type: DependenciesProvided, status: "True"}
    - {type: TriggersProvided, status: "True"}
    - {type: Deployed, status: "True"}
---
apiVersion: argoproj.io/v1alpha1
kind: Sensor
metadata: {name: progressing-new}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-workload-changed, annotations: {rollout.argoproj.io/workload-generation: "7"}}
spec: {}
status: {phase: Healthy, workloadObservedGeneration: "6"}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: ready-earliest-controller}
spec: {replicas: 2}
status: {canary: {stableRS: a}, currentPodHash: a, replicas: 2, updatedReplicas: 2, availableReplicas: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-old-namespace, uid: u}
spec: {syncPolicy: {automated: {}}, destination: {namespace: b}}
status: {sync: {status: Synced, comparedTo: {destination: {namespace: a}}}, health: {status: Healthy}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-old-cluster, uid: u}
spec: {syncPolicy: {automated: {}}, destination: {name: b}}
status: {sync: {status: Synced, comparedTo: {destination: {name: a}}}, health: {status: Healthy}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ready-at-its-destination, uid: u}
spec: {syncPolicy: {automated: {}}, destination: {name: b, namespace: b}}
status: {sync: {status: Synced, comparedTo: {destination: {name: b, server: s, namespace: b}}}, health: {status: Healthy}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-manual-sync-failed, uid: u}
spec: {}
status: {sync: {status: OutOfSync}, health: {status: Degraded}, operationState: {phase: Failed}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-scaled-down}
spec: {replicas: 2}
status: {phase: Healthy, replicas: 4, updatedReplicas: 4, availableReplicas: 4}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-too-few-available}
spec: {replicas: 2}
status: {phase: Healthy, updatedReplicas: 2, availableReplicas: 1}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-new-hash}
spec: {replicas: 2}
status: {phase: Healthy, stableRS: a, currentPodHash: b}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: ready-with-old-pods-kept}
spec: {replicas: 2}
status: {phase: Healthy, stableRS: b, currentPodHash: b, replicas: 4, updatedReplicas: 2, availableReplicas: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: progressing-scaled-up-after-abort}
spec: {replicas: 4}
status: {phase: Degraded, abort: true, replicas: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-old-name-prefix, uid: u}
spec:
  syncPolicy: {automated: {}}
  source: {kustomize: {namePrefix: b-}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {kustomize: {namePrefix: a-}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-parameter-renamed, uid: u}
spec:
  syncPolicy: {automated: {}}
  source: {helm: {parameters: [{name: b, value: "1"}]}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {helm: {parameters: [{name: a, value: "1"}]}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-plugin-removed, uid: u}
spec:
  syncPolicy: {automated: {}}
  sources: [{repoURL: a}]
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {sources: [{repoURL: a, plugin: {name: p}}]}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-value-turned-off, uid: u}
spec:
  syncPolicy: {automated: {}}
  source: {helm: {valuesObject: {cache: false}}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {helm: {valuesObject: {}}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ready-with-empty-fields, uid: u}
spec:
  syncPolicy: {automated: {}}
  source: {repoURL: a, directory: {recurse: false}, helm: {valueFiles: [], valuesObject: {a: null, b: 0}}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: a, directory: {jsonnet: {}}, helm: {valuesObject: {b: 0}}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-named-in-place-of-its-server, uid: u}
spec:
  syncPolicy: {automated: {}}
  destination: {name: b}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {destination: {server: s}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-old-ignored-differences, uid: u}
spec:
  syncPolicy: {automated: {}}
  ignoreDifferences: [{kind: Service}]
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {ignoreDifferences: [{kind: Secret}]}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-refresh-asked-for, uid: u, annotations: {argocd.argoproj.io/refresh: normal}}
spec:
  syncPolicy: {automated: {}}
  source: {repoURL: a}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: a}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-invalid-project, uid: u}
spec:
  syncPolicy: {automated: {}}
  source: {repoURL: a}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {repoURL: a}}}
  conditions: [{type: InvalidSpecError, message: no such project}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ready-hydrated, uid: u}
spec:
  syncPolicy: {automated: {}}
  sourceHydrator: {drySource: {path: new}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {path: out}}}
  sourceHydrator:
    currentOperation: {phase: Hydrated, hydratedSHA: b, sourceHydrator: {drySource: {path: new}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-hydration-failed, uid: u}
spec:
  syncPolicy: {automated: {}}
  sourceHydrator: {drySource: {path: new}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {path: out}}}
  sourceHydrator:
    currentOperation: {phase: Failed, hydratedSHA: b, sourceHydrator: {drySource: {path: new}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-old-dry-source, uid: u}
spec:
  syncPolicy: {automated: {}}
  sourceHydrator: {drySource: {path: new}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {path: out}}}
  sourceHydrator:
    currentOperation: {phase: Hydrated, hydratedSHA: b, sourceHydrator: {drySource: {path: old}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: progressing-hydrated-commit-not-compared, uid: u}
spec:
  syncPolicy: {automated: {}}
  sourceHydrator: {drySource: {path: new}}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b, comparedTo: {source: {path: out}}}
  sourceHydrator:
    currentOperation: {phase: Hydrated, hydratedSHA: c, sourceHydrator: {drySource: {path: new}}}
