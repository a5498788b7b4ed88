# Source: github.com/cloudnative-pg/cloudnative-pg, api/v1/*_types.go, pkg/reconciler/hibernation/status.go,
# api/v1/database_funcs.go, internal/controller/{cluster,backup,scheduledbackup}_controller.go and cluster_image.go,
# and docs/src/fencing.md
- group: postgresql.cnpg.io
  kind: Cluster
  suspended: >-
    metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on'
    || metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled'
    || metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('').contains('"*"')
  # A reconcile writes the image, then the instances and the primary, and the phase last. In a major upgrade the data
  # keeps the image before until it has been converted.
  inProgress: >-
    (has(status.instances) && status.instances != spec.?instances.orValue(1))
    || status.?currentPrimary.orValue('') != status.?targetPrimary.orValue(status.?currentPrimary.orValue(''))
    || (has(status.pgDataImageInfo) && (status.pgDataImageInfo.image != status.image
    || has(spec.imageCatalogRef) && status.pgDataImageInfo.majorVersion != spec.imageCatalogRef.major))
    || spec.?managed.?roles.orValue([]).exists(role,
    role.name in status.?managedRolesStatus.?cannotReconcile.orValue({}))
  # The phase stays healthy through a hibernation, so the instances are counted too.
  current: >-
    status.phase == 'Cluster in healthy state' && status.?readyInstances.orValue(0) == spec.?instances.orValue(1)
    && (!has(spec.imageName) || status.?image.orValue(spec.imageName) == spec.imageName)
  message: status.phaseReason
- group: postgresql.cnpg.io
  kind: Backup
  failed: status.?phase.orValue('') == 'failed'
  current: status.phase == 'completed'
  message: status.error
- group: postgresql.cnpg.io
  kind: ScheduledBackup
  suspended: spec.?suspend.orValue(false)
  # The time is first set when the schedule has been accepted.
  current: has(status.lastCheckTime)
- group: postgresql.cnpg.io
  kind: [Database, Publication, Subscription]
  current: status.applied
  # It is set only together with applied.
  dated: has(status.observedGeneration)
