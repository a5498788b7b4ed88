# Source: github.com/kubevirt/containerized-data-importer, doc/datavolumes.md and
# staging/src/kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1/types.go
- group: cdi.kubevirt.io
  kind: DataVolume
  # In all but the first, it waits for what comes after it: a consumer, an upload or the next checkpoint.
  current: status.phase in ['Succeeded', 'WaitForFirstConsumer', 'PendingPopulation', 'UploadReady', 'Paused']
  message: condition('Running').message
- group: cdi.kubevirt.io
  kind: DataSource
  awaits: [Ready]
