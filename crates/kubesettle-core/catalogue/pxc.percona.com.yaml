# Source: github.com/percona/percona-xtradb-cluster-operator, pkg/controller/pxc/status.go, pkg/apis/pxc/v1/*_types.go
# and the controllers of backups and restores
- group: pxc.percona.com
  kind: PerconaXtraDBCluster
  suspended: spec.?pause.orValue(false)
  # The conditions are a history, in which old errors stay True. The state error is retried.
  current: status.state == 'ready'
- group: pxc.percona.com
  kind: [PerconaXtraDBClusterBackup, PerconaXtraDBClusterRestore]
  failed: status.?state.orValue('') == 'Failed'
  current: status.state == 'Succeeded'
  message: status.comments
