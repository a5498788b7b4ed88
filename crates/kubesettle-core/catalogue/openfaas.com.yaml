# Source: github.com/openfaas/docs, docs/openfaas-pro/function-crd.md and docs/deployment/troubleshooting.md
- group: openfaas.com
  kind: Function
  # Stalled is retried. Ready says that the Deployment exists, and Healthy that it has a pod, which an idle one has not.
  inProgress: condition('Stalled').status == 'True' || condition('Reconciling').status == 'True'
  current: >-
    condition('Ready').status == 'True'
    && (condition('Healthy').status == 'True'
    || (spec.?labels[?'com.openfaas.scale.zero'].orValue('') == 'true' && status.?replicas.orValue(0) == 0))
