apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: ready-loaded}
status:
  modelStatus: {transitionStatus: UpToDate}
  conditions:
    - {type: Ready, status: "True"}
    - {type: Stopped, status: "False"}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: ready-at-zero}
spec: {predictor: {minReplicas: 0}}
status:
  modelStatus: {transitionStatus: InProgress, states: {targetModelState: Pending}}
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: progressing-next-model}
spec: {predictor: {}}
status:
  modelStatus: {transitionStatus: InProgress, states: {targetModelState: Pending}}
  conditions:
    - {type: Ready, status: "True"}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: progressing-blocked}
spec: {predictor: {}}
status: {modelStatus: {transitionStatus: BlockedByFailedLoad}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: progressing-transformer}
status: {conditions: [{type: Ready, status: "True"}, {type: TransformerReady, status: "Unknown"}]}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: progressing-new}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: suspended-stopped, annotations: {serving.kserve.io/stop: "true"}}
---
apiVersion: serving.kserve.io/v1alpha1
kind: TrainedModel
metadata: {name: ready-loaded}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: serving.kserve.io/v1alpha1
kind: TrainedModel
metadata: {name: progressing-new}
---
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: ready-stored}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: ready-with-its-predictors-generation, generation: 4}
spec: {predictor: {}}
status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}
