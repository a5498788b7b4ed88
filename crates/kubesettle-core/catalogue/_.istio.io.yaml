# Source: github.com/istio/istio, pkg/config/analysis/incluster/controller.go and pilot/pkg/model/service.go;
# github.com/istio/istio.io, content/en/docs/reference/config/config-status/index.md
- group: "*.istio.io"
  kind: [AuthorizationPolicy, DestinationRule, EnvoyFilter, Gateway, PeerAuthentication, ProxyConfig,
    RequestAuthentication, ServiceEntry, Sidecar, Telemetry, TrafficExtension, VirtualService, WasmPlugin,
    WorkloadEntry, WorkloadGroup]
  # Istio's analysis writes a status only while it has something to say, so an old one holds nothing up.
  ignoresObservedGeneration: true
  # Reconciled comes only if reports on distribution are switched on. They cover every generation, so a status that is
  # further behind than one shows that they no longer are.
  inProgress: >-
    condition('ZtunnelAccepted').status == 'False' || condition('WaypointAccepted').status == 'False'
    || (has(status.observedGeneration) && int(status.observedGeneration) < metadata.?generation.orValue(0)
    ? int(status.observedGeneration) + 1 == metadata.generation && condition('Reconciled').status != ''
    : condition('Reconciled').status == 'False'
    || status.?validationMessages.orValue([]).exists(m, string(m.?level.orValue('')).upperAscii() in ['ERROR', '3']))
  current: "true"
  dated: "true"
  message: >-
    status.validationMessages.map(m, m.type.?code.orValue('') + ' ' + m.type.?name.orValue('')).join('; ')
