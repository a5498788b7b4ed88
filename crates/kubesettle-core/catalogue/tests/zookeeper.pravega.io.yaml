apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata: {name: ready-all-members}
spec: {replicas: 3}
status:
  readyReplicas: 3
  conditions: [{type: PodsReady, status: "True"}, {type: Upgrading, status: "False"}, {type: Error, status: "False"}]
---
apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata: {name: progressing-scaled}
spec: {replicas: 5}
status: {readyReplicas: 3, conditions: [{type: PodsReady, status: "True"}]}
---
apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata: {name: progressing-upgrade}
spec: {replicas: 3}
status: {readyReplicas: 3, conditions: [{type: PodsReady, status: "True"}, {type: Upgrading, status: "True"}]}
---
apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata: {name: progressing-new}
spec: {replicas: 3}
---
apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata: {name: progressing-old-version}
spec: {replicas: 1, image: {tag: b}}
status: {readyReplicas: 1, currentVersion: a}
