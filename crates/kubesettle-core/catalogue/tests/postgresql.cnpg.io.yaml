apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: ready-healthy}
spec: {instances: 3}
status: {phase: Cluster in healthy state, readyInstances: 3}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-new}
spec: {instances: 3}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-waking}
spec: {instances: 3}
status: {phase: Cluster in healthy state, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-upgrade}
spec: {instances: 1}
status: {phase: Upgrading cluster, phaseReason: The image has changed, readyInstances: 1}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: suspended-hibernated, annotations: {cnpg.io/hibernation: "on"}}
spec: {instances: 1}
status: {phase: Cluster in healthy state}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: suspended-unreconciled, annotations: {cnpg.io/reconciliationLoop: "disabled"}}
spec: {instances: 1}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: suspended-fenced, annotations: {cnpg.io/fencedInstances: '["*"]'}}
spec: {instances: 1}
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: ready-completed}
status: {phase: completed}
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: progressing-new}
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: progressing-running}
status: {phase: running}
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: failed-upload}
status: {phase: failed, error: The bucket does not exist}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: ready-accepted}
spec: {schedule: "@daily"}
status: {lastCheckTime: "2026-01-01T00:00:00Z"}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: progressing-new}
spec: {schedule: "@daily"}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: postgresql.cnpg.io/v1
kind: Database
metadata: {name: ready-applied}
status: {applied: true}
---
apiVersion: postgresql.cnpg.io/v1
kind: Database
metadata: {name: progressing-refused}
status: {applied: false, message: The owner does not exist}
---
apiVersion: postgresql.cnpg.io/v1
kind: Publication
metadata: {name: progressing-new}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-old-image}
spec: {instances: 1, imageName: "postgres:17"}
status: {phase: Cluster in healthy state, readyInstances: 1, image: "postgres:16"}
