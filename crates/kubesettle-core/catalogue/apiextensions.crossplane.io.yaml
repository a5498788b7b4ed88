# Source: github.com/crossplane/crossplane, apis/apiextensions/v1/conditions.go and v1alpha1/conditions.go,
# internal/controller/apiextensions/activationpolicy/reconciler.go and the EnvironmentConfig CRD in cluster/crds
- group: apiextensions.crossplane.io
  kind: CompositeResourceDefinition
  inProgress: has(spec.claimNames) && condition('Offered').status != 'True'
  awaits: [Established]
- group: apiextensions.crossplane.io
  kind: [Composition, CompositionRevision, EnvironmentConfig]
  # They get no Ready condition.
  current: "true"
- group: apiextensions.crossplane.io
  kind: ManagedResourceActivationPolicy
  suspended: metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
  awaits: [Healthy]
- group: apiextensions.crossplane.io
  kind: ManagedResourceDefinition
  # An inactive one gets no CRD.
  current: spec.?state.orValue('Inactive') == 'Inactive' || condition('Established').status == 'True'
