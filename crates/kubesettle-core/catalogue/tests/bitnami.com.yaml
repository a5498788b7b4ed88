apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: ready-reconciled}
status: {conditions: [{type: Synced, status: "True"}]}
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: progressing-new}
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: progressing-not-unsealed}
status: {conditions: [{type: Synced, status: "False"}]}
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: ready-for-this-generation, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Synced, status: "True"}]}
