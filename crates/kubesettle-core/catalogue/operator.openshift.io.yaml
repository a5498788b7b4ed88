# Source: github.com/openshift/cluster-ingress-operator, pkg/operator/controller/ingress/status.go
- group: operator.openshift.io
  kind: IngressController
  # A missing router makes it Degraded only after an hour.
  current: >-
    condition('Available').status == 'True' && condition('Progressing').status != 'True'
    && condition('Degraded').status != 'True' && condition('Admitted').status != 'False'
    && condition('DeploymentReplicasAllAvailable').status != 'False'
