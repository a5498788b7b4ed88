# Source: github.com/openshift/api, build/v1/types.go
- group: build.openshift.io
  kind: Build
  failed: status.?phase.orValue('') in ['Failed', 'Error', 'Cancelled']
  current: status.phase == 'Complete'
- group: build.openshift.io
  kind: BuildConfig
  # Only its builds have an outcome.
  current: "true"
