# Source: github.com/fluxcd/image-reflector-controller, api/v1beta2/imagerepository_types.go and imagepolicy_types.go;
# github.com/fluxcd/image-automation-controller, api/v1beta2/imageupdateautomation_types.go
- group: image.toolkit.fluxcd.io
  kind: [ImageRepository, ImagePolicy, ImageUpdateAutomation]
  awaits: [Ready]
