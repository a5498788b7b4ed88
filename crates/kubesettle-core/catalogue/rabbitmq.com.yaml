# Source: github.com/rabbitmq/cluster-operator, controllers/rabbitmqcluster_controller.go and reconcile_scale_zero.go;
# github.com/rabbitmq/messaging-topology-operator, controllers/topology_controller.go and super_stream_controller.go
- group: rabbitmq.com
  kind: RabbitmqCluster
  suspended: metadata.?labels[?'rabbitmq.com/pauseReconciliation'].orValue('') == 'true'
  current: >-
    condition('ReconcileSuccess').status == 'True'
    && (spec.?replicas.orValue(1) == 0
    || (condition('AllReplicasReady').status == 'True' && condition('ClusterAvailable').status == 'True'))
- group: rabbitmq.com
  kind: [Binding, Exchange, Federation, OperatorPolicy, Permission, Policy, Queue, SchemaReplication, Shovel,
    SuperStream, TopicPermission, User, Vhost]
  # They have no status for as long as their cluster is missing.
  awaits: [Ready]
