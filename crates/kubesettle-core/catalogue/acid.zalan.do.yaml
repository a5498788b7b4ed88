# Source: github.com/zalando/postgres-operator, pkg/apis/acid.zalan.do/v1/const.go and pkg/cluster/sync.go
- group: acid.zalan.do
  kind: postgresql
  # A later sync can fix CreateFailed, UpdateFailed and SyncFailed.
  current: status.PostgresClusterStatus == 'Running'
