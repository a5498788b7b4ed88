# Source: github.com/istio/api, operator/v1alpha1/operator.proto
- group: install.istio.io
  kind: IstioOperator
  suspended: metadata.?annotations[?'install.istio.io/ignoreReconcile'].orValue('') == 'true'
  # The enum may be written as its number.
  current: string(status.status) in ['HEALTHY', '3']
