# Source: github.com/openshift/api, config/v1/types_cluster_operator.go
- group: config.openshift.io
  kind: ClusterOperator
  current: >-
    condition('Available').status == 'True' && condition('Progressing').status != 'True'
    && condition('Degraded').status != 'True'
