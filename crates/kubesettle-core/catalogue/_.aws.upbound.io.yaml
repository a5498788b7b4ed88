# Source: github.com/crossplane/crossplane-runtime, pkg/reconciler/managed/reconciler.go and policies.go;
# github.com/crossplane/upjet, pkg/resource/conditions.go and pkg/controller/api.go
- group: "*.aws.upbound.io"
  # An empty list of management policies is a pause too.
  suspended: >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
    || has(spec.managementPolicies) && size(spec.managementPolicies) == 0
  # Ready stays true while an update runs in the background, and after it has failed.
  inProgress: condition('AsyncOperation').status == 'False' || condition('LastAsyncOperation').status == 'False'
  awaits: [Ready]
