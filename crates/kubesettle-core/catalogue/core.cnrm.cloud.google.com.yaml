# Source: github.com/GoogleCloudPlatform/k8s-config-connector, operator/pkg/apis/core/v1beta1 and
# operator/pkg/controllers/configconnector/configconnector_controller.go
- group: core.cnrm.cloud.google.com
  kind: [ConfigConnector, ConfigConnectorContext]
  # Some releases leave it at 0.
  ignoresObservedGeneration: true
  current: status.healthy && status.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)]
  message: status.errors.join('; ')
