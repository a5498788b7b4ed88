# Source: github.com/banzaicloud/koperator, common_types.go of api/v1beta1 and api/v1alpha1
- group: kafka.banzaicloud.io
  kind: KafkaCluster
  current: >-
    status.state == 'ClusterRunning'
    && !status.?brokersState.orValue({}).exists(id,
    status.brokersState[id].?configurationState.orValue('') == 'ConfigOutOfSync')
- group: kafka.banzaicloud.io
  kind: [KafkaTopic, KafkaUser]
  current: status.state == 'created'
