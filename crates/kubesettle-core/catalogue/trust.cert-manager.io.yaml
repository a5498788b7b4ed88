# Source: github.com/cert-manager/trust-manager, pkg/bundle/bundle.go
- group: trust.cert-manager.io
  kind: Bundle
  awaits: [Synced]
