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
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-surplus-instance}
spec: {instances: 2}
status:
  phase: Cluster in healthy state
  readyInstances: 2
  instances: 3
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-switchover}
spec: {instances: 2}
status:
  phase: Cluster in healthy state
  readyInstances: 2
  currentPrimary: db-1
  targetPrimary: db-2
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-major-upgrade}
spec: {instances: 2, imageName: "pg:17"}
status:
  phase: Cluster in healthy state
  readyInstances: 2
  image: "pg:17"
  pgDataImageInfo: {image: "pg:16", majorVersion: 16}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-old-major-of-the-catalog}
spec: {instances: 2, imageCatalogRef: {major: 17}}
status:
  phase: Cluster in healthy state
  readyInstances: 2
  image: "pg:16"
  pgDataImageInfo: {image: "pg:16", majorVersion: 16}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: progressing-role-refused}
spec: {instances: 2, managed: {roles: [{name: app}]}}
status:
  phase: Cluster in healthy state
  readyInstances: 2
  managedRolesStatus: {cannotReconcile: {app: [no such group]}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: ready-upgraded}
spec: {instances: 2, imageCatalogRef: {major: 17}}
status:
  phase: Cluster in healthy state
  readyInstances: 2
  instances: 2
  currentPrimary: db-2
  targetPrimary: db-2
  image: "pg:17"
  pgDataImageInfo: {image: "pg:17", majorVersion: 17}
---
apiVersion: postgresql.cnpg.io/v1
kind: Database
metadata: {name: ready-for-this-generation, generation: 2}
status: {applied: true, observedGeneration: 2}
