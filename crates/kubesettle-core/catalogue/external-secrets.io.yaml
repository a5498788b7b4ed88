# Source: github.com/external-secrets/external-secrets,
# pkg/controllers/{util/util,secretstore/common,clusterexternalsecret/util,pushsecret/pushsecret_controller}.go and
# apis/externalsecrets/v1alpha1/pushsecret_types.go; external-secrets.io/latest/api/externalsecret
- group: external-secrets.io
  kind: [SecretStore, ClusterSecretStore]
  awaits: [Ready]
- group: external-secrets.io
  kind: ExternalSecret
  # syncedResourceVersion is GENERATION-HASH. It stays behind on one that is fetched only once.
  inProgress: >-
    condition('Ready').status == 'True' && has(status.syncedResourceVersion) && has(metadata.generation)
    && !status.syncedResourceVersion.startsWith(string(metadata.generation) + '-')
    && (spec.?refreshPolicy.orValue('') == 'OnChange'
    || (spec.?refreshPolicy.orValue('') != 'CreatedOnce' && spec.?refreshInterval.orValue('1h').matches('[1-9]')))
  awaits: [Ready]
- group: external-secrets.io
  kind: PushSecret
  inProgress: >-
    condition('Ready').status == 'True' && has(status.syncedResourceVersion) && has(metadata.generation)
    && !status.syncedResourceVersion.startsWith(string(metadata.generation) + '-')
  awaits: [Ready]
- group: external-secrets.io
  kind: [ClusterExternalSecret, ClusterPushSecret]
  # Older controllers leave Ready True when a namespace fails later.
  inProgress: size(status.?failedNamespaces.orValue([])) > 0
  awaits: [Ready]
  message: status.failedNamespaces[0].namespace + ' (' + status.failedNamespaces[0].reason + ')'
