apiVersion: objectbucket.io/v1alpha1
kind: ObjectBucketClaim
metadata: {name: ready-bound}
status: {phase: Bound}
---
apiVersion: objectbucket.io/v1alpha1
kind: ObjectBucketClaim
metadata: {name: progressing-pending}
status: {phase: Pending}
---
apiVersion: objectbucket.io/v1alpha1
kind: ObjectBucketClaim
metadata: {name: progressing-new}
