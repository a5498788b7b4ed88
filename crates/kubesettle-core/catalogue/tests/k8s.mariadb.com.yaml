apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: ready-running}
spec: {replicas: 1}
status: {conditions: [{type: Ready, status: "True"}, {type: Updated, status: "True"}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: ready-updated-by-hand}
spec: {updateStrategy: {type: OnDelete}}
status: {conditions: [{type: Ready, status: "True"}, {type: Updated, status: "False"}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: progressing-update-pending}
spec: {replicas: 1}
status: {conditions: [{type: Ready, status: "True"}, {type: Updated, status: "False"}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: progressing-starting}
spec: {replicas: 1}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: progressing-new}
spec: {replicas: 1}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: suspended-by-its-spec}
spec: {suspend: true}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: Grant
metadata: {name: ready-created}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: Grant
metadata: {name: progressing-new}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: Backup
metadata: {name: ready-complete}
status: {conditions: [{type: Complete, status: "True", reason: JobComplete}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: Backup
metadata: {name: ready-scheduled}
status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: Restore
metadata: {name: progressing-running}
status: {conditions: [{type: Complete, status: "False", reason: JobRunning}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: Restore
metadata: {name: progressing-new}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: SqlJob
metadata: {name: failed-job}
status: {conditions: [{type: Complete, status: "True", reason: JobFailed}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: PhysicalBackup
metadata: {name: ready-complete}
spec: {compression: gzip}
status: {conditions: [{type: Complete, status: "True", reason: JobComplete}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: PhysicalBackup
metadata: {name: ready-scheduled}
spec: {schedule: {cron: "@daily"}}
status: {conditions: [{type: Complete, status: "False", reason: JobNotComplete}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: PhysicalBackup
metadata: {name: progressing-running}
spec: {compression: gzip}
status: {conditions: [{type: Complete, status: "False", reason: JobRunning}]}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: PhysicalBackup
metadata: {name: progressing-new}
spec: {schedule: {cron: "@daily"}}
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: PhysicalBackup
metadata: {name: failed-job}
spec: {compression: gzip}
status: {conditions: [{type: Complete, status: "True", reason: JobFailed}]}
