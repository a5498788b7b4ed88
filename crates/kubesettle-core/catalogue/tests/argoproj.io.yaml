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
