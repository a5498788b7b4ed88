apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: ready-available}
spec: {replicas: 2}
status:
  replicas: 2
  availableReplicas: 2
  updatedReplicas: 2
  conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: ready-updated-by-hand}
spec: {updateStrategy: {type: OnDelete}}
status:
  replicas: 1
  availableReplicas: 1
  updatedReplicas: 0
  conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: progressing-rollout}
spec: {replicas: 2}
status:
  replicas: 2
  availableReplicas: 2
  updatedReplicas: 1
  conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: progressing-new}
spec: {replicas: 2}
---
apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
metadata: {name: progressing-degraded}
spec: {replicas: 2}
status: {conditions: [{type: Available, status: "Degraded"}, {type: Reconciled, status: "True"}]}
---
apiVersion: monitoring.coreos.com/v1
kind: ThanosRuler
metadata: {name: progressing-unreconciled}
spec: {replicas: 1}
status: {conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "False"}]}
---
apiVersion: monitoring.coreos.com/v1
kind: ThanosRuler
metadata: {name: ready-scaled-to-zero}
spec: {replicas: 0}
status:
  replicas: 0
  updatedReplicas: 0
  conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]
---
apiVersion: monitoring.coreos.com/v1
kind: ThanosRuler
metadata: {name: suspended-paused}
spec: {paused: true}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: ready-available}
spec: {replicas: 1}
status: {conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: ready-daemon-set}
spec: {mode: DaemonSet}
status: {conditions: [{type: Available, status: "False"}, {type: Reconciled, status: "True"}]}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: progressing-no-pod}
spec: {replicas: 1}
status: {conditions: [{type: Available, status: "False"}, {type: Reconciled, status: "True"}]}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: progressing-rollout}
spec: {replicas: 1}
status:
  replicas: 1
  updatedReplicas: 0
  conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True"}]
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: progressing-new}
spec: {replicas: 1}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: suspended-paused}
spec: {paused: true}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: ready-without-status}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: ready-without-status}
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: progressing-shard-added}
spec: {replicas: 2, shards: 2}
status:
  replicas: 2
  updatedReplicas: 2
  conditions: [{type: Reconciled, status: "True"}, {type: Available, status: "True"}]
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: ready-with-two-shards}
spec: {replicas: 2, shards: 2}
status:
  replicas: 4
  updatedReplicas: 4
  conditions: [{type: Reconciled, status: "True"}, {type: Available, status: "True"}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: ready-with-a-status-left-over, generation: 2}
status: {observedGeneration: 1}
