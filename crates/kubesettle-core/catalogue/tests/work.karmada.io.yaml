apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: ready-applied, generation: 2}
status:
  schedulerObservedGeneration: 2
  aggregatedStatus: [{clusterName: east, health: Healthy}]
  conditions: [{type: Scheduled, status: "True"}, {type: FullyApplied, status: "True"}]
---
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: progressing-new}
---
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: ready-dependency}
status: {aggregatedStatus: [{clusterName: east, health: Healthy}], conditions: [{type: FullyApplied, status: "True"}]}
---
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: progressing-unhealthy}
status: {aggregatedStatus: [{clusterName: east, health: Unhealthy}], conditions: [{type: FullyApplied, status: "True"}]}
---
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: progressing-old-spec, generation: 2}
status:
  schedulerObservedGeneration: 1
  aggregatedStatus: [{clusterName: east, health: Healthy}]
  conditions: [{type: Scheduled, status: "True"}, {type: FullyApplied, status: "True"}]
---
apiVersion: work.karmada.io/v1alpha2
kind: ClusterResourceBinding
metadata: {name: progressing-no-cluster}
status: {conditions: [{type: Scheduled, status: "False", reason: NoClusterFit}]}
---
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: unknown-with-no-health-check}
spec: {resource: {kind: ConfigMap}}
status: {conditions: [{type: FullyApplied, status: "True"}], aggregatedStatus: [{applied: true, health: Unknown}]}
