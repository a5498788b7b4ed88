# A Job that starts its work only once the shop has settled.
apiVersion: batch/v1
kind: Job
metadata:
  name: checkout
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: checkout
      restartPolicy: Never
      initContainers:
        - name: await-shop
          # Built from the Dockerfile.
          image: registry.example.com/kubesettle:0.1.0
          args: [wait, deployment/shop, service/shop, --timeout=5m, --strict=skipped-check]
          # After a failure, `kubectl describe pod` shows the diagnosis.
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 50m, memory: 32Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - name: checkout
          image: busybox:1.37
          command: [wget, -O-, "http://shop/"]
