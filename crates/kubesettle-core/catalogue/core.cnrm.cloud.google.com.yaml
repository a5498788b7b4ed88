# Source: github.com/GoogleCloudPlatform/k8s-config-connector, operator/pkg/apis/core/v1beta1 and
# operator/pkg/controllers/configconnector/configconnector_controller.go
- group: core.cnrm.cloud.google.com
  kind: [ConfigConnector, ConfigConnectorContext]
  current: status.healthy
  message: status.errors.join('; ')
