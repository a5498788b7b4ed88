# Source: github.com/percona/percona-server-mongodb-operator, pkg/controller/perconaservermongodb/status.go, and the
# types and controllers of backups and restores
- group: psmdb.percona.com
  kind: PerconaServerMongoDB
  suspended: spec.?pause.orValue(false)
  # The conditions are a history, in which old errors stay True. The state error is retried.
  current: status.state == 'ready'
- group: psmdb.percona.com
  kind: [PerconaServerMongoDBBackup, PerconaServerMongoDBRestore]
  failed: status.?state.orValue('') == 'error'
  current: status.state == 'ready'
  message: status.error
