apiVersion: batch/v1
kind: Job
metadata: {name: before, annotations: {argocd.argoproj.io/hook: PreSync}}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {testkit/run: "0"}}
    spec:
      restartPolicy: Never
      containers: [{name: app, image: v1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: during, annotations: {argocd.argoproj.io/hook: Sync}}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {testkit/run: "0"}}
    spec:
      restartPolicy: Never
      containers: [{name: app, image: v1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: after, annotations: {argocd.argoproj.io/hook: PostSync}}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {testkit/run: "0"}}
    spec:
      restartPolicy: Never
      containers: [{name: app, image: v1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {testkit/run: "0"}}
    spec:
      restartPolicy: Never
      containers: [{name: app, image: v1}]
