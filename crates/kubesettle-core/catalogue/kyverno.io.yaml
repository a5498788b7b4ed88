# Source: github.com/kyverno/kyverno, api/kyverno/v1/policy_status.go and api/kyverno/v2/policy_exception_types.go
- group: kyverno.io
  kind: [Policy, ClusterPolicy]
  # Older controllers set status.ready and no condition.
  current: condition('Ready').status == 'True' || (condition('Ready').status == '' && status.?ready.orValue(false))
- group: kyverno.io
  kind: PolicyException
  # It never gets a status.
  current: "true"
