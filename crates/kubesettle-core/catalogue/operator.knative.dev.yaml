# Source: github.com/knative/operator, pkg/apis/operator/v1beta1/knativeserving_lifecycle.go
- group: operator.knative.dev
  kind: [KnativeServing, KnativeEventing]
  awaits: [Ready]
