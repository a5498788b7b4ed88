# Source: github.com/nmstate/kubernetes-nmstate, pkg/policyconditions/conditions.go
- group: nmstate.io
  kind: NodeNetworkConfigurationPolicy
  awaits: [Available]
