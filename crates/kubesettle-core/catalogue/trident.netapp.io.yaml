# Source: github.com/NetApp/trident, operator/controllers/orchestrator/controller.go and
# persistent_store/crd/apis/netapp/v1/backendconfig.go
- group: trident.netapp.io
  kind: TridentOrchestrator
  current: "status.status == (spec.?uninstall.orValue(false) ? 'Uninstalled' : 'Installed')"
- group: trident.netapp.io
  kind: TridentBackendConfig
  # It stays Bound when an update fails.
  current: status.phase == 'Bound' && status.lastOperationStatus == 'Success'
