# Source: github.com/knative/serving, pkg/apis/serving/v1/service_lifecycle.go and revision_lifecycle.go, and
# pkg/reconciler/service/service.go; github.com/knative/pkg, reconciler/reconcile_common.go
- group: serving.knative.dev
  kind: [Service, Configuration, Route, Revision]
  inProgress: >-
    condition('Ready').status == 'True' && has(status.latestCreatedRevisionName)
    && status.latestCreatedRevisionName != status.?latestReadyRevisionName.orValue('')
  awaits: [Ready]
  # A Service's Ready is Unknown until its Configuration and its Route have observed their own generations.
  dated: kind == 'Service' && has(status.observedGeneration)
