# Source: github.com/kubernetes-csi/external-snapshotter, client/apis/volumesnapshot/v1/types.go
- group: snapshot.storage.k8s.io
  kind: [VolumeSnapshot, VolumeSnapshotContent]
  # The controller tries again after an error.
  current: status.readyToUse
  message: status.error.message
- group: snapshot.storage.k8s.io
  kind: VolumeSnapshotClass
  # It never gets a status.
  current: "true"
