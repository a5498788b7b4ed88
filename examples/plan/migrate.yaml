# It runs once for each version.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    kubesettle/recreate: "true"
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations:
        # Only the simulated nodes of the tests and the demo read this. It makes the pod finish.
        testkit/run: "100"
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: nginx:${{ params.version }}
          command: [nginx, -v]
          envFrom:
            - secretRef:
                name: shop
