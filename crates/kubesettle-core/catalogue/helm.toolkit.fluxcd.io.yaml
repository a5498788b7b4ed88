# Source: github.com/fluxcd/helm-controller, internal/controller/helmrelease_controller.go
- group: helm.toolkit.fluxcd.io
  kind: HelmRelease
  awaits: [Ready]
  # The first write for a new generation takes Ready back or sets Reconciling, and the last sets observedGeneration.
  dated: has(status.observedGeneration)
