apiVersion: velero.io/v1
kind: Backup
metadata: {name: ready-completed}
status: {phase: Completed}
---
apiVersion: velero.io/v1
kind: Backup
metadata: {name: progressing-new}
---
apiVersion: velero.io/v1
kind: Backup
metadata: {name: progressing-finalizing}
status: {phase: Finalizing}
---
apiVersion: velero.io/v1
kind: Backup
metadata: {name: failed-in-part}
status: {phase: PartiallyFailed}
---
apiVersion: velero.io/v1
kind: Restore
metadata: {name: failed-validation}
status: {phase: FailedValidation, validationErrors: [no such backup]}
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: ready-enabled}
spec: {}
status: {phase: Enabled}
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: progressing-new}
spec: {}
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: progressing-invalid}
spec: {}
status: {phase: FailedValidation, validationErrors: [invalid schedule]}
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: suspended-by-spec}
spec: {paused: true}
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: ready-available}
spec: {}
status: {phase: Available}
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: progressing-new}
spec: {}
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: progressing-unavailable}
spec: {}
status: {phase: Unavailable}
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: ready-not-validated}
spec: {validationFrequency: 0s}
---
apiVersion: velero.io/v1
kind: VolumeSnapshotLocation
metadata: {name: ready-without-status}
