apiVersion: acid.zalan.do/v1
kind: postgresql
metadata: {name: ready-running}
status: {PostgresClusterStatus: Running}
---
apiVersion: acid.zalan.do/v1
kind: postgresql
metadata: {name: progressing-retried}
status: {PostgresClusterStatus: CreateFailed}
---
apiVersion: acid.zalan.do/v1
kind: postgresql
metadata: {name: progressing-new}
