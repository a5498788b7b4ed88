apiVersion: kafka.banzaicloud.io/v1beta1
kind: KafkaCluster
metadata: {name: ready-running}
status: {state: ClusterRunning}
---
apiVersion: kafka.banzaicloud.io/v1beta1
kind: KafkaCluster
metadata: {name: progressing-upgrade}
status: {state: ClusterRollingUpgrading}
---
apiVersion: kafka.banzaicloud.io/v1beta1
kind: KafkaCluster
metadata: {name: progressing-broker-behind}
status: {state: ClusterRunning, brokersState: {"0": {configurationState: ConfigOutOfSync}}}
---
apiVersion: kafka.banzaicloud.io/v1beta1
kind: KafkaCluster
metadata: {name: progressing-new}
---
apiVersion: kafka.banzaicloud.io/v1alpha1
kind: KafkaTopic
metadata: {name: ready-created}
status: {state: created}
---
apiVersion: kafka.banzaicloud.io/v1alpha1
kind: KafkaUser
metadata: {name: progressing-new}
