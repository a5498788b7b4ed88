# Source: github.com/kserve/kserve, pkg/apis/serving/v1beta1/inference_service_status.go and
# pkg/apis/serving/v1alpha1 (servingruntime_types.go, trained_model_status.go)
- group: serving.kserve.io
  kind: InferenceService
  # It is copied from the predictor's Deployment or Knative Service.
  ignoresObservedGeneration: true
  suspended: metadata.?annotations[?'serving.kserve.io/stop'].orValue('') == 'true'
  # Ready covers only the predictor and the ingress, and stays true while the model before is served.
  # A predictor that is scaled to zero reports InProgress for as long as it has no pod.
  current: >-
    condition('Ready').status == 'True' && condition('LatestDeploymentReady').status in ['', 'True']
    && condition('TransformerReady').status in ['', 'True'] && condition('ExplainerReady').status in ['', 'True']
    && (status.?modelStatus.?transitionStatus.orValue('') in ['', 'UpToDate']
    || spec.?predictor.?minReplicas.orValue(1) == 0 && status.modelStatus.states.targetModelState == 'Pending')
  message: status.modelStatus.lastFailureInfo.message
- group: serving.kserve.io
  kind: TrainedModel
  awaits: [Ready]
- group: serving.kserve.io
  kind: [ServingRuntime, ClusterServingRuntime]
  # They never get a status.
  current: "true"
