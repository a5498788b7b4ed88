# Source: github.com/cloudnative-pg/cloudnative-pg, api/v1/*_types.go, pkg/reconciler/hibernation/status.go,
# internal/controller/backup_controller.go and scheduledbackup_controller.go, and docs/src/fencing.md
- group: postgresql.cnpg.io
  kind: Cluster
  suspended: >-
    metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on'
    || metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled'
    || metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('').contains('"*"')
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
