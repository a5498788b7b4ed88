apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: ready-established}
spec: {group: example.com}
status: {conditions: [{type: Established, status: "True"}]}
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: ready-offered}
spec: {claimNames: {kind: Database}}
status: {conditions: [{type: Established, status: "True"}, {type: Offered, status: "True"}]}
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: progressing-not-offered}
spec: {claimNames: {kind: Database}}
status: {conditions: [{type: Established, status: "True"}]}
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: progressing-new}
spec: {group: example.com}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: ready-stored}
---
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata: {name: ready-healthy}
status: {conditions: [{type: Healthy, status: "True"}]}
---
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata: {name: progressing-new}
---
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata: {name: suspended-by-annotation, annotations: {crossplane.io/paused: "true"}}
---
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceDefinition
metadata: {name: ready-inactive}
spec: {state: Inactive}
status: {conditions: [{type: Established, status: "False"}]}
---
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceDefinition
metadata: {name: ready-active}
spec: {state: Active}
status: {conditions: [{type: Established, status: "True"}]}
---
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceDefinition
metadata: {name: progressing-new}
spec: {state: Active}
