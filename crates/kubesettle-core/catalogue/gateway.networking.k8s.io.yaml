# Source: github.com/kubernetes-sigs/gateway-api, apis/v1/policy_types.go and apis/v1/listenerset_types.go
- group: gateway.networking.k8s.io
  kind: BackendTLSPolicy
  # Each Gateway that uses the Service answers for itself. An empty list says that none does.
  current: >-
    status.ancestors.all(a, a.conditions.exists(c, c.type == 'Accepted')
    && a.conditions.filter(c, c.type in ['Accepted', 'ResolvedRefs']).all(c, c.status == 'True'
    && (!has(c.observedGeneration) || c.observedGeneration >= metadata.?generation.orValue(0))))
  message: >-
    status.ancestors.map(a, a.conditions.filter(c, c.status != 'True').map(c, c.message).join('; '))
    .filter(m, m != '').join('; ')
- group: gateway.networking.k8s.io
  kind: ListenerSet
  awaits: [Accepted, Programmed]
