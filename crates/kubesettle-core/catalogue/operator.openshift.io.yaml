# Source: github.com/openshift/cluster-ingress-operator, pkg/operator/controller/ingress/status.go
- group: operator.openshift.io
  kind: IngressController
  # Available needs only the minimum of replicas, and a missing router makes it Degraded only after an hour.
  inProgress: condition('DeploymentReplicasAllAvailable').status == 'False'
  current: >-
    condition('Available').status == 'True' && condition('Progressing').status != 'True'
    && condition('Degraded').status != 'True' && condition('Admitted').status != 'False'
    && condition('DeploymentReplicasAllAvailable').status != 'False'
