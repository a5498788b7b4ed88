# Source: github.com/GoogleCloudPlatform/k8s-config-connector,
# operator/pkg/apis/core/customize/v1beta1/controllerresource_types.go
- group: customize.core.cnrm.cloud.google.com
  current: status.healthy
  message: status.errors.join('; ')
