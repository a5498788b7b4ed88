# Source: github.com/cert-manager/cert-manager, pkg/apis/certmanager/v1/types_issuer.go, types_certificaterequest.go and
# pkg/controller/{certificates/readiness/readiness_controller,issuers/sync}.go
- group: cert-manager.io
  kind: [Certificate, Issuer, ClusterIssuer]
  awaits: [Ready]
  # Ready is worked out afresh from the spec, and written once with that generation.
  dated: status.conditions.exists(c, c.type == 'Ready' && has(c.observedGeneration))
- group: cert-manager.io
  kind: CertificateRequest
  # A request is tried once. A Certificate retries by making another.
  failed: >-
    condition('Ready').reason in ['Failed', 'Denied']
    || condition('Denied').status == 'True' || condition('InvalidRequest').status == 'True'
  awaits: [Ready]
