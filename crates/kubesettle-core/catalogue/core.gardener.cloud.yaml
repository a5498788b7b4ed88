# Source: github.com/gardener/gardener, docs/usage/shoot/shoot_status.md and pkg/apis/core/v1beta1/types_common.go
- group: core.gardener.cloud
  kind: Shoot
  # An operation in the state Error is tried again.
  failed: status.?lastOperation.?state.orValue('') == 'Failed'
  current: >-
    status.lastOperation.state == 'Succeeded' && condition('APIServerAvailable').status == 'True'
    && status.conditions.all(c, c.status == 'True')
  message: >-
    status.lastOperation.state != 'Succeeded' ? status.lastOperation.description
    : status.conditions.filter(c, c.status != 'True').map(c, c.type + ' is ' + c.status).join('; ')
