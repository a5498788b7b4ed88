apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: progressing-new}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: ready-idle}
status:
  conditions: [{type: Ready, status: "True"}, {type: Active, status: "False"}, {type: Fallback, status: "Unknown"}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: progressing-in-fallback}
status: {conditions: [{type: Ready, status: "True"}, {type: Fallback, status: "True"}]}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: suspended-by-annotation, annotations: {autoscaling.keda.sh/paused: "true"}}
status: {conditions: [{type: Ready, status: "True"}, {type: Paused, status: "True"}]}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: ready-unpaused, annotations: {autoscaling.keda.sh/paused: "false"}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: ready-without-status}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: ready-with-its-triggers}
spec: {triggers: [{type: cpu}, {type: cron}, {type: cron}]}
status: {triggersTypes: "cron,cpu", conditions: [{type: Ready, status: "True"}]}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: progressing-trigger-added}
spec: {triggers: [{type: cpu}, {type: cron}, {type: cron}]}
status: {triggersTypes: cpu, conditions: [{type: Ready, status: "True"}]}
