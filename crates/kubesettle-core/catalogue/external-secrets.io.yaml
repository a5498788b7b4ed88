# Source: github.com/external-secrets/external-secrets,
# pkg/controllers/{util/util,secretstore/common,clusterexternalsecret/util,pushsecret/pushsecret_controller}.go,
# pkg/controllers/externalsecret/externalsecret_controller.go and
# apis/externalsecrets/v1alpha1/pushsecret_types.go; external-secrets.io/latest/api/externalsecret
- group: external-secrets.io
  kind: [SecretStore, ClusterSecretStore]
  awaits: [Ready]
- group: external-secrets.io
  kind: ExternalSecret
  # Ready is also True where no Secret was written: there was none to merge into, or the provider had no data.
  # syncedResourceVersion is GENERATION-HASH. It stays behind on one that is fetched only once.
  inProgress: >-
    condition('Ready').reason in ['SecretMissing', 'SecretDeleted']
    || condition('Ready').message.startsWith('secret retained')
    || (condition('Ready').status == 'True' && has(status.syncedResourceVersion) && has(metadata.generation)
    && !status.syncedResourceVersion.startsWith(string(metadata.generation) + '-')
    && (spec.?refreshPolicy.orValue('') == 'OnChange'
    || (spec.?refreshPolicy.orValue('') != 'CreatedOnce' && spec.?refreshInterval.orValue('1h').matches('[1-9]'))))
  awaits: [Ready]
  # It is set with Ready, once the Secret has been written.
  dated: status.syncedResourceVersion.startsWith(string(metadata.generation) + '-')
  message: "condition('Ready').reason in ['SecretMissing', 'SecretDeleted'] ? 'its Secret does not exist' : ''"
- group: external-secrets.io
  kind: PushSecret
  inProgress: >-
    condition('Ready').status == 'True' && has(status.syncedResourceVersion) && has(metadata.generation)
    && !status.syncedResourceVersion.startsWith(string(metadata.generation) + '-')
  awaits: [Ready]
  dated: status.syncedResourceVersion.startsWith(string(metadata.generation) + '-')
- group: external-secrets.io
  kind: [ClusterExternalSecret, ClusterPushSecret]
  # Older controllers leave Ready True when a namespace fails later.
  inProgress: size(status.?failedNamespaces.orValue([])) > 0
  awaits: [Ready]
  message: status.failedNamespaces[0].namespace + ' (' + status.failedNamespaces[0].reason + ')'
