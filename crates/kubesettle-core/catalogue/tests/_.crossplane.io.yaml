apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: ready-available}
spec: {forProvider: {}}
status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: progressing-new}
spec: {forProvider: {}}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: progressing-updating}
spec: {forProvider: {}}
status:
  conditions:
    - {type: Ready, status: "True"}
    - {type: Synced, status: "True"}
    - {type: AsyncOperation, status: "False", reason: Ongoing}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: suspended-by-annotation, annotations: {crossplane.io/paused: "true"}}
spec: {forProvider: {}}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: progressing-not-synced}
spec: {forProvider: {}}
status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False", reason: ReconcileError}]}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: progressing-stale, generation: 2}
spec: {forProvider: {}}
status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True", observedGeneration: 1}]}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: progressing-update-refused}
spec: {forProvider: {}}
status:
  conditions:
    - {type: Ready, status: "True"}
    - {type: Synced, status: "True"}
    - {type: LastAsyncOperation, status: "False", reason: ApplyFailure}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: suspended-by-policies}
spec: {managementPolicies: []}
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: ready-observed}
spec: {managementPolicies: [Observe]}
status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]}
---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: ready-unused}
---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: ready-used}
status: {users: 2}
