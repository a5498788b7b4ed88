apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: ready-installed}
spec: {package: example.com/p:v2}
status:
  currentIdentifier: example.com/p:v2
  conditions:
    - {type: Installed, status: "True"}
    - {type: Healthy, status: "True"}
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: progressing-upgrade}
spec: {package: example.com/p:v2}
status:
  currentIdentifier: example.com/p:v1
  conditions:
    - {type: Installed, status: "True"}
    - {type: Healthy, status: "True"}
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: progressing-new}
spec: {package: example.com/p:v1}
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata: {name: progressing-no-health-yet}
spec: {package: example.com/f:v1}
status: {conditions: [{type: Installed, status: "True"}]}
---
apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata: {name: suspended-by-annotation, annotations: {crossplane.io/paused: "true"}}
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: suspended-inactive}
spec: {revisionActivationPolicy: Manual}
status: {conditions: [{type: Installed, status: "False", reason: InactivePackageRevision}]}
---
apiVersion: pkg.crossplane.io/v1
kind: ProviderRevision
metadata: {name: ready-one-condition}
spec: {desiredState: Active}
status: {conditions: [{type: Healthy, status: "True"}]}
---
apiVersion: pkg.crossplane.io/v1
kind: ProviderRevision
metadata: {name: ready-running}
spec: {desiredState: Active}
status: {conditions: [{type: RevisionHealthy, status: "True"}, {type: RuntimeHealthy, status: "True"}]}
---
apiVersion: pkg.crossplane.io/v1
kind: ProviderRevision
metadata: {name: ready-inactive}
spec: {desiredState: Inactive}
status: {conditions: [{type: RevisionHealthy, status: "True"}]}
---
apiVersion: pkg.crossplane.io/v1
kind: ProviderRevision
metadata: {name: progressing-no-runtime}
spec: {desiredState: Active}
status: {conditions: [{type: RevisionHealthy, status: "True"}]}
---
apiVersion: pkg.crossplane.io/v1
kind: ConfigurationRevision
metadata: {name: ready-healthy}
spec: {desiredState: Active}
status: {conditions: [{type: RevisionHealthy, status: "True"}]}
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata: {name: ready-stored}
