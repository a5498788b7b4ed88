apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: progressing-new}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: failed-out-of-retries}
status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True", reason: RetriesExceeded}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ready-for-this-generation, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: progressing-first-write, generation: 2}
status:
  observedGeneration: 1
  conditions:
    - {type: Reconciling, status: "True", observedGeneration: 2}
    - {type: Ready, status: "True", observedGeneration: 1}
