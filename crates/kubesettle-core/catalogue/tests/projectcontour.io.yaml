apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: ready-valid}
status: {currentStatus: valid, conditions: [{type: Valid, status: "True"}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: ready-without-conditions}
status: {currentStatus: valid}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: progressing-stale, generation: 2}
status: {currentStatus: valid, conditions: [{type: Valid, status: "True", observedGeneration: 1}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: progressing-orphaned}
status: {currentStatus: orphaned, conditions: [{type: Valid, status: "False"}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: progressing-unseen}
status: {currentStatus: NotReconciled}
---
apiVersion: projectcontour.io/v1alpha1
kind: ExtensionService
metadata: {name: progressing-new}
---
apiVersion: projectcontour.io/v1
kind: TLSCertificateDelegation
metadata: {name: ready-stored}
