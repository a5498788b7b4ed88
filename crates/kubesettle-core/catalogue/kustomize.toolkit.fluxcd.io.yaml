# Source: github.com/fluxcd/kustomize-controller, api/v1/kustomization_types.go
- group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
  awaits: [Ready]
