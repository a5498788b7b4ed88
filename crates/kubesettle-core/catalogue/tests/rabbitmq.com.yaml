apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: ready-despite-warnings}
spec: {replicas: 3}
status:
  conditions:
    - {type: AllReplicasReady, status: "True"}
    - {type: ClusterAvailable, status: "True"}
    - {type: NoWarnings, status: "False"}
    - {type: ReconcileSuccess, status: "True"}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: ready-scaled-to-zero}
spec: {replicas: 0}
status: {conditions: [{type: ClusterAvailable, status: "False"}, {type: ReconcileSuccess, status: "True"}]}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: progressing-replica-missing}
spec: {replicas: 3}
status:
  conditions:
    - {type: AllReplicasReady, status: "False"}
    - {type: ClusterAvailable, status: "True"}
    - {type: ReconcileSuccess, status: "True"}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: progressing-new}
spec: {replicas: 3}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: suspended-paused, labels: {rabbitmq.com/pauseReconciliation: "true"}}
---
apiVersion: rabbitmq.com/v1beta1
kind: Queue
metadata: {name: ready-declared}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: rabbitmq.com/v1beta1
kind: Queue
metadata: {name: progressing-new}
---
apiVersion: rabbitmq.com/v1beta1
kind: User
metadata: {name: progressing-refused}
status: {conditions: [{type: Ready, status: "False"}]}
