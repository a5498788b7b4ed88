# Source: github.com/crossplane/crossplane-runtime, pkg/reconciler/providerconfig/reconciler.go
# Not every group under upbound.io holds managed resources, so those have their rules under longer suffixes.
- group: "*.upbound.io"
  kind: [ProviderConfig, ClusterProviderConfig, ProviderConfigUsage, ClusterProviderConfigUsage, StoreConfig]
  # Settings of a provider, which get no Ready condition.
  current: "true"
