apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: ready-deployment}
spec: {mode: deployment, replicas: 2}
status: {scale: {statusReplicas: 2/2}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: ready-scaled-to-zero}
spec: {mode: statefulset, replicas: 0}
status: {scale: {statusReplicas: 0/0}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: ready-autoscaled}
spec: {mode: deployment, autoscaler: {maxReplicas: 5}}
status: {scale: {statusReplicas: 4/4}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: ready-daemon-set}
spec: {mode: daemonset}
status: {scale: {statusReplicas: 12/12}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: ready-daemon-set-uncounted}
spec: {mode: daemonset}
status: {version: 0.90.0, scale: {}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: ready-sidecar}
spec: {mode: sidecar}
status: {version: 0.120.0}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: progressing-no-pod-yet}
spec: {mode: deployment}
status: {scale: {statusReplicas: 0/0}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: progressing-rollout}
spec: {mode: deployment, replicas: 2}
status: {scale: {statusReplicas: 2/3}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: progressing-daemon-set}
spec: {mode: daemonset}
status: {scale: {statusReplicas: 1/12}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: progressing-new}
spec: {mode: sidecar}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: suspended-unmanaged}
spec: {managementState: unmanaged}
---
apiVersion: opentelemetry.io/v1alpha1
kind: Instrumentation
metadata: {name: ready-without-status}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: unknown-on-no-node}
spec: {mode: daemonset}
status: {version: 1.0.0, scale: {statusReplicas: 0/0}}
