apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: progressing-new}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: ready-synced, generation: 2}
spec: {refreshInterval: 1h}
status: {syncedResourceVersion: 2-abc, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: progressing-new}
spec: {refreshInterval: 1h}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: progressing-old-spec, generation: 2}
spec: {refreshInterval: 1h}
status: {syncedResourceVersion: 1-abc, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: ready-created-once, generation: 2}
spec: {refreshPolicy: CreatedOnce}
status: {syncedResourceVersion: 1-abc, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: ready-never-refreshed, generation: 2}
spec: {refreshInterval: 0s}
status: {syncedResourceVersion: 1-abc, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: progressing-on-change, generation: 2}
spec: {refreshPolicy: OnChange, refreshInterval: 0s}
status: {syncedResourceVersion: 1-abc, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: progressing-new}
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: progressing-old-spec, generation: 2}
status: {syncedResourceVersion: 1-abc, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: ClusterExternalSecret
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: ClusterExternalSecret
metadata: {name: progressing-new}
---
apiVersion: external-secrets.io/v1
kind: ClusterExternalSecret
metadata: {name: progressing-in-one-namespace}
status: {failedNamespaces: [{namespace: shop, reason: forbidden}], conditions: [{type: Ready, status: "True"}]}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: progressing-no-secret-to-merge-into, generation: 2}
spec: {}
status:
  syncedResourceVersion: 2-abc
  conditions: [{type: Ready, status: "True", reason: SecretMissing}]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: progressing-secret-deleted, generation: 2}
spec: {}
status:
  syncedResourceVersion: 2-abc
  conditions: [{type: Ready, status: "True", reason: SecretDeleted}]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: progressing-no-data, generation: 2}
spec: {}
status:
  syncedResourceVersion: 2-abc
  conditions: [{type: Ready, status: "True", message: secret retained due to DeletionPolicy=Retain}]
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: ready-for-this-generation, generation: 2}
status: {syncedResourceVersion: 2-abc, conditions: [{type: Ready, status: "True"}]}
