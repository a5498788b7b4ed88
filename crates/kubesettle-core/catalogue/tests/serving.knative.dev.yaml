apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: ready-serving}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: progressing-new}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: progressing-bad-revision}
status: {conditions: [{type: Ready, status: "False", reason: RevisionFailed}]}
---
apiVersion: serving.knative.dev/v1
kind: Revision
metadata: {name: ready-at-zero}
status:
  actualReplicas: 0
  conditions:
    - {type: Ready, status: "True"}
    - {type: Active, status: "False", reason: NoTraffic}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: ready-on-its-latest-revision, generation: 2}
status:
  observedGeneration: 2
  latestCreatedRevisionName: web-2
  latestReadyRevisionName: web-2
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: progressing-on-the-revision-before, generation: 2}
status:
  observedGeneration: 2
  latestCreatedRevisionName: web-2
  latestReadyRevisionName: web-1
  conditions: [{type: Ready, status: "True"}]
