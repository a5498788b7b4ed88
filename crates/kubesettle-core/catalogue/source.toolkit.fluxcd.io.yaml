# Source: github.com/fluxcd/source-controller, api/v1/gitrepository_types.go,
# internal/controller/helmrepository_controller.go and internal/predicates/helmrepository_type_predicate.go
- group: source.toolkit.fluxcd.io
  kind: [GitRepository, OCIRepository, Bucket, HelmChart]
  awaits: [Ready]
  # The first write for a new generation takes Ready back or sets Reconciling, and the last sets observedGeneration.
  dated: has(status.observedGeneration)
- group: source.toolkit.fluxcd.io
  kind: HelmRepository
  # One of type oci is static: the controller empties its status. Older controllers report Ready for it too.
  suspended: spec.?suspend.orValue(false) && spec.?type.orValue('') != 'oci'
  inProgress: condition('Reconciling').status == 'True'
  failed: condition('Stalled').status == 'True'
  current: >-
    condition('Ready').status == 'True' || (spec.?type.orValue('') == 'oci' && condition('Ready').status == '')
  dated: status.?observedGeneration.hasValue() || spec.?type.orValue('') == 'oci'
