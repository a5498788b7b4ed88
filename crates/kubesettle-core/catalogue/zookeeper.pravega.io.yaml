# Source: github.com/pravega/zookeeper-operator, api/v1beta1/status.go and controllers/zookeepercluster_controller.go
- group: zookeeper.pravega.io
  kind: ZookeeperCluster
  # The operator clears the Error of an overdue upgrade if the pods get there after all.
  inProgress: condition('Upgrading').status == 'True' || condition('Error').status == 'True'
  # Early releases have no conditions.
  current: >-
    condition('PodsReady').status != 'False'
    && status.?readyReplicas.orValue(0) == spec.?replicas.orValue(status.?replicas.orValue(3))
    && status.?currentVersion.orValue('') in ['', spec.?image.?tag.orValue(status.?currentVersion.orValue(''))]
