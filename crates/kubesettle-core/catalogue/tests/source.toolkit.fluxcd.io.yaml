apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: progressing-new}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: failed-stalled}
status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True", reason: URLInvalid}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: ready-indexed}
spec: {type: default}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: progressing-new}
spec: {type: default}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: ready-oci}
spec: {type: oci}
status: {}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: ready-oci-without-status}
spec: {type: oci}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: progressing-oci-on-old-controller}
spec: {type: oci}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: progressing-fetching}
spec: {type: default}
status: {conditions: [{type: Ready, status: "True"}, {type: Reconciling, status: "True"}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: failed-bad-url}
spec: {type: default}
status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True", reason: URLInvalid}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: ready-for-this-generation, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: ready-for-this-generation, generation: 2}
spec: {}
status: {observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}
