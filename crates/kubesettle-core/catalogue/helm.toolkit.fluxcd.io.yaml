# Source: github.com/fluxcd/helm-controller, internal/controller/helmrelease_controller.go
- group: helm.toolkit.fluxcd.io
  kind: HelmRelease
  awaits: [Ready]
