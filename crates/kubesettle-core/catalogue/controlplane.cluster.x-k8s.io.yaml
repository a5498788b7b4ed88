# Source: github.com/kubernetes-sigs/cluster-api, controlplane/kubeadm/api/v1beta1/kubeadm_control_plane_types.go and
# docs/proposals/20240916-improve-status-in-CAPI-resources.md; github.com/kubernetes-sigs/cluster-api-provider-aws,
# controlplane/eks/api/v1beta2/conditions_consts.go and pkg/cloud/services/eks/cluster.go
- group: controlplane.cluster.x-k8s.io
  kind: KubeadmControlPlane
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
  # Available is true throughout a rollout. Only v1beta1 has Ready.
  current: >-
    condition('Available').status == 'True' && condition('Ready').status in ['', 'True']
    && status.replicas == spec.replicas && status.readyReplicas == spec.replicas
    && status.?upToDateReplicas.orValue(status.?updatedReplicas.orValue(0)) == spec.replicas
    && status.?version.orValue(spec.version) == spec.version
  message: status.failureMessage
- group: controlplane.cluster.x-k8s.io
  kind: AWSManagedControlPlane
  suspended: >-
    metadata.?annotations[?'cluster.x-k8s.io/paused'].hasValue() || condition('Paused').status == 'True'
  # It stays ready during an update. A failure message is cleared when the cluster recovers.
  current: >-
    status.ready && condition('Ready').status in ['', 'True'] && condition('EKSControlPlaneUpdating').status != 'True'
  message: status.failureMessage
