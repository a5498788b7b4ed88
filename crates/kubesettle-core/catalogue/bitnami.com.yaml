# Source: github.com/bitnami-labs/sealed-secrets, pkg/controller/controller.go
- group: bitnami.com
  kind: SealedSecret
  awaits: [Synced]
