# Source: github.com/istio/istio.io, content/en/docs/reference/config/config-status/index.md
- group: security.istio.io
  # Istio reports on the distribution of its configuration only if that is switched on.
  current: condition('Reconciled').status != 'False'
