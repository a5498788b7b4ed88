# Source: github.com/tektoncd/pipeline, pkg/apis/pipeline/v1/{pipelinerun,taskrun,task}_types.go
- group: tekton.dev
  kind: [PipelineRun, TaskRun]
  suspended: spec.?status.orValue('') == 'PipelineRunPending'
  failed: condition('Succeeded').status == 'False'
  current: condition('Succeeded').status == 'True'
- group: tekton.dev
  kind: [Pipeline, Task, ClusterTask, StepAction]
  # They never get a status.
  current: "true"
