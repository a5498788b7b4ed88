apiVersion: tekton.dev/v1
kind: PipelineRun
metadata: {name: ready-reconciled}
spec: {}
status: {conditions: [{type: Succeeded, status: "True"}]}
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata: {name: progressing-new}
spec: {}
---
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata: {name: suspended-pending}
spec: {status: PipelineRunPending}
---
apiVersion: tekton.dev/v1
kind: TaskRun
metadata: {name: progressing-running}
spec: {}
status: {conditions: [{type: Succeeded, status: "Unknown", reason: Running}]}
---
apiVersion: tekton.dev/v1
kind: TaskRun
metadata: {name: failed-step}
spec: {}
status: {conditions: [{type: Succeeded, status: "False", reason: Failed}]}
---
apiVersion: tekton.dev/v1
kind: Task
metadata: {name: ready-without-status}
