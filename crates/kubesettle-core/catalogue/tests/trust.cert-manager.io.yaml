apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: ready-reconciled}
status: {conditions: [{type: Synced, status: "True"}]}
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: progressing-new}
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: progressing-no-source}
status: {conditions: [{type: Synced, status: "False", reason: SourceNotFound}]}
