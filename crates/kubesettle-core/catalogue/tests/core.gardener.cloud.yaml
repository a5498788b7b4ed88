apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: ready-healthy}
status: {lastOperation: {state: Succeeded}, conditions: [{type: APIServerAvailable, status: "True"}]}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: progressing-nodes}
status:
  lastOperation: {state: Succeeded}
  conditions:
    - {type: APIServerAvailable, status: "True"}
    - {type: EveryNodeReady, status: "Progressing"}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: progressing-retried}
status: {lastOperation: {state: Error}, conditions: [{type: APIServerAvailable, status: "True"}]}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: progressing-new}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: failed-for-good}
status: {lastOperation: {state: Failed, description: out of quota}}
