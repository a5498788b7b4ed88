apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: progressing-new}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: progressing-issuing}
status: {conditions: [{type: Issuing, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: progressing-old-spec, generation: 2}
status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: progressing-reissuing}
status: {conditions: [{type: Ready, status: "True"}, {type: Issuing, status: "True", reason: Renewing}]}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: progressing-new}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: progressing-new}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: progressing-approved}
status: {conditions: [{type: Approved, status: "True"}, {type: Ready, status: "False", reason: Pending}]}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: failed-to-sign}
status: {conditions: [{type: Ready, status: "False", reason: Failed}]}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: failed-denied}
status: {conditions: [{type: Denied, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: ready-for-this-generation, generation: 2}
status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: progressing-reissuing, generation: 2}
status:
  conditions:
    - {type: Ready, status: "True", observedGeneration: 2}
    - {type: Issuing, status: "True", observedGeneration: 2}
