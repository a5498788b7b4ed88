apiVersion: build.openshift.io/v1
kind: Build
metadata: {name: ready-complete}
status: {phase: Complete}
---
apiVersion: build.openshift.io/v1
kind: Build
metadata: {name: progressing-running}
status: {phase: Running}
---
apiVersion: build.openshift.io/v1
kind: Build
metadata: {name: progressing-new}
---
apiVersion: build.openshift.io/v1
kind: Build
metadata: {name: failed-cancelled}
status: {phase: Cancelled}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: ready-stored}
