# Source: github.com/GoogleCloudPlatform/gke-managed-certs, pkg/apis/networking.gke.io/v1/types.go and
# pkg/config/config.go; github.com/kubernetes/ingress-gce, pkg/apis/frontendconfig/v1beta1/types.go
- group: networking.gke.io
  kind: ManagedCertificate
  # The status names no generation, so its domains show which spec it is about.
  inProgress: >-
    size(status.?domainStatus.orValue([])) > 0 && !spec.domains.all(d, status.domainStatus.exists(s, s.domain == d))
  failed: status.?certificateStatus.orValue('') == 'ProvisioningFailedPermanently'
  current: status.certificateStatus == 'Active'
  message: status.domainStatus.filter(s, s.status != 'Active').map(s, s.domain + ' is ' + s.status).join('; ')
- group: networking.gke.io
  kind: FrontendConfig
  # It never gets a status.
  current: "true"
