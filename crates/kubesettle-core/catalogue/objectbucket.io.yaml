# Source: github.com/kube-object-storage/lib-bucket-provisioner,
# pkg/apis/objectbucket.io/v1alpha1/objectbucketclaim_types.go
- group: objectbucket.io
  kind: ObjectBucketClaim
  current: status.phase == 'Bound'
