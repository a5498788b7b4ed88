# Source: github.com/crossplane/crossplane-runtime, pkg/reconciler/managed/reconciler.go and policies.go,
# pkg/reconciler/providerconfig/reconciler.go;
# github.com/crossplane/upjet, pkg/resource/conditions.go and pkg/controller/api.go
- group: "*.crossplane.io"
  kind: [ProviderConfig, ClusterProviderConfig, ProviderConfigUsage, ClusterProviderConfigUsage, StoreConfig]
  # Settings of a provider, which get no Ready condition.
  current: "true"
- group: "*.crossplane.io"
  # These fields mark a managed resource.
  when: has(spec.forProvider) || has(spec.providerConfigRef) || has(spec.managementPolicies)
  # An empty list of management policies is a pause too.
  suspended: >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
    || has(spec.managementPolicies) && size(spec.managementPolicies) == 0
  # Ready stays true while an update runs in the background, and after it has failed.
  inProgress: condition('AsyncOperation').status == 'False' || condition('LastAsyncOperation').status == 'False'
  awaits: [Ready]
