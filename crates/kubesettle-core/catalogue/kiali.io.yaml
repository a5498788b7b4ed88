# Source: github.com/kiali/kiali-operator, watches-k8s.yaml; github.com/operator-framework/ansible-operator-plugins,
# internal/ansible/controller/reconcile.go
- group: kiali.io
  kind: Kiali
  # Running is True both during a run of the playbook and after one that succeeded. A failed run is repeated.
  current: condition('Running').status == 'True' && condition('Running').reason == 'Successful'
  message: condition('Failure').message
