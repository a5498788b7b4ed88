apiVersion: networking.gke.io/v1
kind: ManagedCertificate
metadata: {name: ready-active}
spec: {domains: [a.example.com]}
status: {certificateStatus: Active, domainStatus: [{domain: a.example.com, status: Active}]}
---
apiVersion: networking.gke.io/v1
kind: ManagedCertificate
metadata: {name: progressing-added-domain}
spec: {domains: [a.example.com, b.example.com]}
status: {certificateStatus: Active, domainStatus: [{domain: a.example.com, status: Active}]}
---
apiVersion: networking.gke.io/v1
kind: ManagedCertificate
metadata: {name: progressing-retried}
spec: {domains: [a.example.com]}
status: {certificateStatus: ProvisioningFailed}
---
apiVersion: networking.gke.io/v1
kind: ManagedCertificate
metadata: {name: failed-for-good}
spec: {domains: [a.example.com]}
status: {certificateStatus: ProvisioningFailedPermanently}
---
apiVersion: networking.gke.io/v1beta1
kind: FrontendConfig
metadata: {name: ready-stored}
