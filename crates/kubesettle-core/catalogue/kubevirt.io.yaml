# Source: github.com/kubevirt/api, core/v1/types.go; github.com/kubevirt/user-guide, docs/compute/run_strategies.md
- group: kubevirt.io
  kind: VirtualMachine
  # It is the generation that the instance was started with. The controller's own is desiredGeneration.
  ignoresObservedGeneration: true
  suspended: >-
    condition('Paused').status == 'True'
    || spec.?template.?spec.?startStrategy.orValue('') == 'Paused' && condition('Ready').status != 'True'
  # A change that needs a restart is not in effect.
  inProgress: >-
    condition('RestartRequired').status == 'True'
    || (has(status.desiredGeneration) && status.desiredGeneration < metadata.?generation.orValue(0))
  # Ready is false on one that is meant to be off. With Manual, either state is right.
  current: >-
    (spec.?running.orValue(false) || spec.?runStrategy.orValue('Halted') != 'Halted') && status.?ready.orValue(false)
    || !spec.?running.orValue(false) && spec.?runStrategy.orValue('Halted') in ['Halted', 'Manual']
    && status.printableStatus == 'Stopped'
- group: kubevirt.io
  kind: VirtualMachineInstance
  suspended: >-
    condition('Paused').status == 'True'
    || spec.?startStrategy.orValue('') == 'Paused' && condition('Ready').status == ''
  # An instance is replaced, never started again.
  failed: status.?phase.orValue('') == 'Failed'
  current: status.phase == 'Succeeded' || status.phase == 'Running' && condition('Ready').status == 'True'
- group: kubevirt.io
  kind: VirtualMachineInstanceMigration
  failed: status.?phase.orValue('') == 'Failed'
  current: status.phase == 'Succeeded'
- group: kubevirt.io
  kind: KubeVirt
  # The first is set when an update begins, and the second when it has ended.
  inProgress: status.?targetDeploymentID.orValue('') != status.?observedDeploymentID.orValue('')
  current: >-
    condition('Available').status == 'True' && condition('Progressing').status != 'True'
    && condition('Degraded').status != 'True'
