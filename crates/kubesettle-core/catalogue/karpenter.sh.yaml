# Source: github.com/kubernetes-sigs/karpenter, pkg/apis/v1/nodepool_status.go and nodeclaim_status.go
- group: karpenter.sh
  kind: NodePool
  # Most releases that serve v1beta1 give it no conditions.
  current: >-
    condition('Ready').status == 'True' || apiVersion == 'karpenter.sh/v1beta1' && condition('Ready').status == ''
- group: karpenter.sh
  kind: NodeClaim
  # A node that has drifted, or could be consolidated, still works.
  current: condition('Ready').status == 'True'
