# Source: github.com/mariadb-operator/mariadb-operator, pkg/condition/ready.go and complete.go,
# internal/controller/mariadb_controller_status.go and physicalbackup_controller_job.go
- group: k8s.mariadb.com
  kind: MariaDB
  suspended: spec.?suspend.orValue(false)
  # Ready is True while an update is pending. Two strategies leave that update to the user.
  inProgress: >-
    condition('Updated').status == 'False' && !(spec.?updateStrategy.?type.orValue('') in ['Never', 'OnDelete'])
  current: condition('Ready').status == 'True'
- group: k8s.mariadb.com
  kind: [Connection, Database, Grant, MaxScale, User]
  awaits: [Ready]
- group: k8s.mariadb.com
  kind: [Backup, Restore, SqlJob]
  # Complete is also True for a Job that has failed. With a schedule, it is enough that the CronJob exists.
  failed: condition('Complete').reason == 'JobFailed'
  current: condition('Complete').status == 'True' || condition('Complete').reason.startsWith('CronJob')
- group: k8s.mariadb.com
  kind: PhysicalBackup
  # The operator runs the schedule itself. The reason Failed stands for an error of its own, not of a run.
  failed: "!has(spec.schedule) && condition('Complete').reason in ['JobFailed', 'SnapshotFailed']"
  current: >-
    has(spec.schedule) ? !(condition('Complete').reason in ['', 'Failed']) : condition('Complete').status == 'True'
