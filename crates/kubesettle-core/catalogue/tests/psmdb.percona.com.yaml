apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDB
metadata: {name: ready-after-an-error}
spec: {pause: false}
status: {state: ready, conditions: [{type: error, status: "True"}, {type: ready, status: "True"}]}
---
apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDB
metadata: {name: progressing-initializing}
spec: {pause: false}
status: {state: initializing, conditions: [{type: ready, status: "True"}, {type: initializing, status: "True"}]}
---
apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDB
metadata: {name: progressing-new}
spec: {pause: false}
---
apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDB
metadata: {name: suspended-paused}
spec: {pause: true}
status: {state: paused}
---
apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDBBackup
metadata: {name: ready-done}
status: {state: ready}
---
apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDBBackup
metadata: {name: progressing-running}
status: {state: running}
---
apiVersion: psmdb.percona.com/v1
kind: PerconaServerMongoDBRestore
metadata: {name: failed-error}
status: {state: error, error: No such backup}
