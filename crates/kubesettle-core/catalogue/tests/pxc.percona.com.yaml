apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata: {name: ready-after-an-error}
spec: {pause: false}
status: {state: ready, conditions: [{type: error, status: "True"}, {type: ready, status: "True"}]}
---
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata: {name: progressing-retried}
spec: {pause: false}
status: {state: error}
---
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata: {name: progressing-new}
spec: {pause: false}
---
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBCluster
metadata: {name: suspended-paused}
spec: {pause: true}
status: {state: paused}
---
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBClusterBackup
metadata: {name: ready-done}
status: {state: Succeeded}
---
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBClusterBackup
metadata: {name: progressing-running}
status: {state: Running}
---
apiVersion: pxc.percona.com/v1
kind: PerconaXtraDBClusterRestore
metadata: {name: failed-error}
status: {state: Failed, comments: No such backup}
