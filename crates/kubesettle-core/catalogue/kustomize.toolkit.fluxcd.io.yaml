# Source: github.com/fluxcd/kustomize-controller, api/v1/kustomization_types.go and
# internal/controller/kustomization_controller.go
- group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
  awaits: [Ready]
  # The first write for a new generation takes Ready back or sets Reconciling, and the last sets observedGeneration.
  dated: has(status.observedGeneration)
