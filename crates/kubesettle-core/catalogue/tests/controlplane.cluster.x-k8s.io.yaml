apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: ready-available}
spec: {replicas: 3, version: v1.33.1}
status:
  replicas: 3
  readyReplicas: 3
  upToDateReplicas: 3
  version: v1.33.1
  conditions:
    - {type: Available, status: "True"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: ready-v1beta1}
spec: {replicas: 1, version: v1.33.1}
status:
  replicas: 1
  readyReplicas: 1
  updatedReplicas: 1
  conditions:
    - {type: Available, status: "True"}
    - {type: Ready, status: "True"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: progressing-old-version}
spec: {replicas: 3, version: v1.33.1}
status:
  replicas: 3
  readyReplicas: 3
  upToDateReplicas: 3
  version: v1.32.4
  conditions:
    - {type: Available, status: "True"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: progressing-new}
spec: {replicas: 3, version: v1.33.1}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: suspended-by-annotation, annotations: {cluster.x-k8s.io/paused: ""}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: ready-active}
status: {ready: true, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: progressing-updating}
status: {ready: true, conditions: [{type: Ready, status: "True"}, {type: EKSControlPlaneUpdating, status: "True"}]}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: progressing-new}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: suspended-by-annotation, annotations: {cluster.x-k8s.io/paused: ""}}
