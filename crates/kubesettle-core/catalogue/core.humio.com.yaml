# Source: github.com/humio/humio-operator, api/v1alpha1/*_types.go
- group: core.humio.com
  kind: HumioCluster
  current: status.state == 'Running'
- group: core.humio.com
  kind: HumioExternalCluster
  current: status.state == 'Ready'
- group: core.humio.com
  kind: [HumioAction, HumioAggregateAlert, HumioAlert, HumioFeatureFlag, HumioFilterAlert, HumioIngestToken,
    HumioOrganizationPermissionRole, HumioParser, HumioRepository, HumioScheduledSearch, HumioView]
  # ConfigError is also the state of one whose cluster does not exist yet.
  current: status.state == 'Exists'
