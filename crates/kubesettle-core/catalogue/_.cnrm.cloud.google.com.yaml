# Source: github.com/GoogleCloudPlatform/k8s-config-connector, pkg/k8s/constants.go
- group: "*.cnrm.cloud.google.com"
  # The other fields mirror the cloud resource, which may be stopped or paused on purpose.
  current: condition('Ready').status == 'True'
