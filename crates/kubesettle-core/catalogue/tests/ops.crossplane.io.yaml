apiVersion: ops.crossplane.io/v1alpha1
kind: Operation
metadata: {name: ready-done}
status: {conditions: [{type: Succeeded, status: "True"}]}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: Operation
metadata: {name: failed-out-of-retries}
status: {conditions: [{type: Succeeded, status: "False", reason: PipelineError}]}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: Operation
metadata: {name: progressing-new}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata: {name: ready-scheduling}
status: {conditions: [{type: Scheduling, status: "True"}]}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata: {name: progressing-new}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata: {name: suspended-by-annotation, annotations: {crossplane.io/paused: "true"}}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: WatchOperation
metadata: {name: ready-watching}
status: {conditions: [{type: Watching, status: "True"}]}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: WatchOperation
metadata: {name: progressing-new}
---
apiVersion: ops.crossplane.io/v1alpha1
kind: WatchOperation
metadata: {name: suspended-by-annotation, annotations: {crossplane.io/paused: "true"}}
