# Source: github.com/knative/eventing, pkg/apis/eventing/v1/broker_lifecycle.go and trigger_lifecycle.go
- group: eventing.knative.dev
  kind: [Broker, Trigger]
  awaits: [Ready]
