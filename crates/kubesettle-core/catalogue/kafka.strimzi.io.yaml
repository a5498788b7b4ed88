# Source: github.com/strimzi/strimzi-kafka-operator, StatusUtils.java, KafkaRebalanceState.java, KafkaPool.java,
# KafkaAssemblyOperator.java, KafkaReconciler.java and TopicOperatorUtil.java
- group: kafka.strimzi.io
  kind: [Kafka, KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker, KafkaMirrorMaker2, KafkaUser]
  # After an error NotReady takes the place of Ready, and the operator tries again.
  suspended: metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') == 'true'
  # The version is recorded once the pods have rolled. A connector is Ready once Connect has taken its configuration.
  inProgress: >-
    (has(status.kafkaVersion) && status.kafkaVersion != spec.?kafka.?version.orValue(status.kafkaVersion))
    || (has(status.replicas) && status.replicas != spec.?replicas.orValue(status.replicas))
    || (status.?connectors.orValue([]) + [status.?connectorStatus.orValue({})]).exists(connector,
    (connector.?tasks.orValue([]) + [connector.?connector.orValue({})]).exists(part,
    part.?state.orValue('') in ['FAILED', 'UNASSIGNED', 'RESTARTING']))
  awaits: [Ready]
  message: condition('NotReady').message
- group: kafka.strimzi.io
  kind: KafkaTopic
  suspended: >-
    metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') == 'true'
    || metadata.?annotations[?'strimzi.io/managed'].orValue('') == 'false'
  # It is Ready while Cruise Control changes the number of replicas, and after that has failed.
  inProgress: status.?replicasChange.hasValue()
  awaits: [Ready]
  message: condition('NotReady').message
- group: kafka.strimzi.io
  kind: KafkaNodePool
  # A pool reports the nodes that it was assigned. src/rulebook/dependencies/strimzi.rs checks that they run.
  current: has(status.labelSelector) && status.?replicas.orValue(0) == spec.replicas
- group: kafka.strimzi.io
  kind: KafkaRebalance
  # A template is never run. Without an approval, a proposal is all that was asked for.
  suspended: metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') == 'true'
  current: >-
    metadata.?annotations[?'strimzi.io/rebalance-template'].orValue('') == 'true'
    || condition('Ready').status == 'True'
    || (condition('ProposalReady').status == 'True'
    && metadata.?annotations[?'strimzi.io/rebalance-auto-approval'].orValue('') != 'true'
    && metadata.?annotations[?'strimzi.io/rebalance'].orValue('') != 'approve')
  message: condition('NotReady').message
