# Source: github.com/crossplane/crossplane, apis/pkg/v1/conditions.go, internal/controller/pkg/manager/reconciler.go
# and apis/pkg/v1beta1/deployment_runtime_config_types.go
- group: pkg.crossplane.io
  kind: [Provider, Configuration, Function]
  # With manual activation, a new revision does nothing until someone activates it.
  suspended: >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
    || spec.?revisionActivationPolicy.orValue('') == 'Manual' && condition('Installed').status != 'True'
  # Older releases name no generation, and their conditions are about the package that the status names.
  inProgress: has(status.currentIdentifier) && status.currentIdentifier != spec.package
  awaits: [Installed, Healthy]
- group: pkg.crossplane.io
  kind: [ProviderRevision, ConfigurationRevision, FunctionRevision]
  # Crossplane 2 splits Healthy in two. Only an active provider or function has a runtime.
  current: >-
    condition('RevisionHealthy').status == '' ? condition('Healthy').status == 'True'
    : condition('RevisionHealthy').status == 'True' && (condition('RuntimeHealthy').status == 'True'
    || kind == 'ConfigurationRevision' || spec.desiredState == 'Inactive')
- group: pkg.crossplane.io
  kind: [DeploymentRuntimeConfig, ControllerConfig, ImageConfig, Lock]
  # They get no Ready condition.
  current: "true"
