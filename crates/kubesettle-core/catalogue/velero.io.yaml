# Source: github.com/vmware-tanzu/velero,
# pkg/apis/velero/v1/{backup_types,restore_types,backupstoragelocation_types,volume_snapshot_location_type}.go,
# pkg/controller/schedule_controller.go and internal/storage/storagelocation.go
- group: velero.io
  kind: [Backup, Restore]
  failed: status.?phase.orValue('') in ['Failed', 'PartiallyFailed', 'FailedValidation']
  current: status.phase == 'Completed'
  message: "has(status.validationErrors) ? status.validationErrors.join('; ') : status.failureReason"
- group: velero.io
  kind: Schedule
  # FailedValidation does not end the wait: with no observedGeneration, it may describe the previous spec.
  suspended: spec.?paused.orValue(false)
  current: status.phase == 'Enabled'
  message: status.validationErrors.join('; ')
- group: velero.io
  kind: BackupStorageLocation
  # A validationFrequency of zero turns off the check that sets the phase.
  current: "!spec.?validationFrequency.orValue('1m').matches('[1-9]') || status.phase == 'Available'"
- group: velero.io
  kind: VolumeSnapshotLocation
  # Its phase is never set.
  current: "true"
