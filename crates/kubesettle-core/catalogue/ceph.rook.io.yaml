# Source: github.com/rook/rook, pkg/operator/ceph/controller/conditions.go, cluster/cephstatus.go and each kind's
# controller; github.com/ceph/ceph, doc/rados/operations/health-checks.rst
- group: ceph.rook.io
  kind: CephCluster
  # The health check sets the phase to Ready even amid an orchestration, whose condition stays until it has succeeded.
  inProgress: >-
    condition('Progressing').reason == 'ClusterProgressing'
    || (status.?version.?image.orValue('') != '' && !spec.?external.?enable.orValue(false)
    && status.version.image != spec.?cephVersion.?image.orValue(status.version.image))
  # Many warnings last on a working cluster. Only those of a daemon that is down or of data out of reach hold it.
  current: >-
    status.phase in ['Ready', 'Connected']
    && (spec.?healthCheck.?daemonHealth.?status.?disabled.orValue(false)
    || status.ceph.health == 'HEALTH_OK'
    || (status.ceph.health == 'HEALTH_WARN'
    && !status.ceph.?details.orValue({}).exists(check, check.endsWith('_DOWN') || check == 'PG_AVAILABILITY')))
  message: status.ceph.details.map(check, status.ceph.details[check].message).join('; ')
- group: ceph.rook.io
  kind: [CephBlockPool, CephBucketTopic, CephClient, CephFilesystem, CephFilesystemMirror, CephFilesystemSubVolumeGroup,
    CephObjectRealm, CephObjectStore, CephObjectStoreUser, CephObjectZone, CephObjectZoneGroup, CephRBDMirror]
  # Every failure is retried. In older releases a healthy object store is Connected.
  current: status.phase in ['Ready', 'Connected']
