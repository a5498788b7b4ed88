# Source: github.com/fluxcd/notification-controller, api/v1/receiver_types.go, api/v1beta3/alert_types.go and
# internal/controller/provider_controller.go
- group: notification.toolkit.fluxcd.io
  kind: Receiver
  awaits: [Ready]
- group: notification.toolkit.fluxcd.io
  kind: [Alert, Provider]
  # Static since v1beta3. An older version is still served by controllers that no longer report on it, so Ready counts
  # only where it is present.
  suspended: spec.?suspend.orValue(false)
  current: condition('Ready').status in ['', 'True']
