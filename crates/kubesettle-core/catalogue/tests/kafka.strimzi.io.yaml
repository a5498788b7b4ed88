apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: ready-beside-a-warning}
status: {conditions: [{type: Warning, status: "True"}, {type: Ready, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: progressing-new}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: progressing-after-an-error}
status: {conditions: [{type: NotReady, status: "True", message: Pods did not start}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnect
metadata: {name: suspended-paused, annotations: {strimzi.io/pause-reconciliation: "true"}}
status: {conditions: [{type: ReconciliationPaused, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata: {name: ready-created}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata: {name: progressing-new}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata: {name: progressing-refused}
status: {conditions: [{type: NotReady, status: "True", message: Too few brokers}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata: {name: suspended-paused, annotations: {strimzi.io/pause-reconciliation: "true"}}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata: {name: suspended-unmanaged, annotations: {strimzi.io/managed: "false"}}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: ready-assigned}
spec: {replicas: 3}
status: {replicas: 3, labelSelector: pool=a}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: ready-empty}
spec: {replicas: 0}
status: {labelSelector: pool=a}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: progressing-new}
spec: {replicas: 3}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: progressing-scaled}
spec: {replicas: 5}
status: {replicas: 3, labelSelector: pool=a}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: ready-done}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: ready-template, annotations: {strimzi.io/rebalance-template: "true"}}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: ready-proposed}
status: {conditions: [{type: ProposalReady, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: progressing-approved, annotations: {strimzi.io/rebalance: "approve"}}
status: {conditions: [{type: ProposalReady, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: progressing-approves-itself, annotations: {strimzi.io/rebalance-auto-approval: "true"}}
status: {conditions: [{type: ProposalReady, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: progressing-moving-data}
status: {conditions: [{type: Rebalancing, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: progressing-new}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: suspended-paused, annotations: {strimzi.io/pause-reconciliation: "true"}}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: progressing-old-version}
spec: {kafka: {version: 4.1.0}}
status: {kafkaVersion: 4.0.0, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: ready-upgraded}
spec: {kafka: {version: 4.1.0}}
status: {kafkaVersion: 4.1.0, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnect
metadata: {name: progressing-old-count}
spec: {replicas: 3}
status: {replicas: 1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: progressing-task-failed}
status:
  connectorStatus: {connector: {state: RUNNING}, tasks: [{state: FAILED}]}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: ready-running}
status:
  connectorStatus: {connector: {state: RUNNING}, tasks: [{state: RUNNING}]}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata: {name: progressing-adding-replicas}
status: {replicasChange: {state: ongoing, targetReplicas: 3}, conditions: [{type: Ready, status: "True"}]}
