apiVersion: image.toolkit.fluxcd.io/v1beta2
kind: ImageRepository
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: image.toolkit.fluxcd.io/v1beta2
kind: ImageRepository
metadata: {name: progressing-new}
---
apiVersion: image.toolkit.fluxcd.io/v1beta2
kind: ImageRepository
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: image.toolkit.fluxcd.io/v1beta2
kind: ImagePolicy
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: image.toolkit.fluxcd.io/v1beta2
kind: ImagePolicy
metadata: {name: progressing-new}
