# Source: github.com/bitnami-labs/sealed-secrets, pkg/controller/controller.go
- group: bitnami.com
  kind: SealedSecret
  awaits: [Synced]
  # One write sets it with Synced, once the Secret has been written.
  dated: has(status.observedGeneration)
