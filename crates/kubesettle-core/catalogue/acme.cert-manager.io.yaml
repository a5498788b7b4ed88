# Source: github.com/cert-manager/cert-manager, pkg/apis/acme/v1/types_order.go
- group: acme.cert-manager.io
  kind: [Order, Challenge]
  # In ACME, "ready" means that an order has yet to be finalized.
  failed: status.?state.orValue('') in ['invalid', 'expired', 'errored']
  current: status.state == 'valid'
