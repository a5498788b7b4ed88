# Source: github.com/knative/serving, pkg/apis/serving/v1/service_lifecycle.go and revision_lifecycle.go
- group: serving.knative.dev
  kind: [Service, Configuration, Route, Revision]
  awaits: [Ready]
