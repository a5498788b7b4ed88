# Source: github.com/GoogleCloudPlatform/k8s-config-connector,
# operator/pkg/apis/core/customize/v1beta1/controllerresource_types.go
- group: customize.core.cnrm.cloud.google.com
  # Some releases leave it at 0.
  ignoresObservedGeneration: true
  current: status.healthy && status.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)]
  message: status.errors.join('; ')
