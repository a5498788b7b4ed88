# Source: github.com/pulumi/pulumi-kubernetes-operator, operator/api/pulumi/v1/stack_types.go
- group: pulumi.com
  kind: Stack
  # Two reasons for Stalled can pass by themselves: an update is retried, and a source may appear.
  inProgress: >-
    condition('Stalled').status == 'True' && condition('Stalled').reason in ['UpdateFailed', 'SourceUnavailable']
  awaits: [Ready]
