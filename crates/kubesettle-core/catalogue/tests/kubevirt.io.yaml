apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: ready-running}
spec: {runStrategy: Always}
status: {ready: true, printableStatus: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: ready-halted}
spec: {runStrategy: Halted}
status: {printableStatus: Stopped, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: ready-not-running}
spec: {running: false}
status: {printableStatus: Stopped}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: ready-manual}
spec: {runStrategy: Manual}
status: {printableStatus: Stopped}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: progressing-not-started}
spec: {running: true}
status: {printableStatus: Stopped}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: progressing-not-stopped}
spec: {runStrategy: Halted}
status: {ready: true, printableStatus: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: progressing-needs-restart}
spec: {runStrategy: Always}
status: {ready: true, conditions: [{type: RestartRequired, status: "True"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: progressing-new}
spec: {runStrategy: Always}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: suspended-paused}
spec: {runStrategy: Always}
status: {printableStatus: Paused, conditions: [{type: Paused, status: "True"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: suspended-from-the-start}
spec: {runStrategy: Always, template: {spec: {startStrategy: Paused}}}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: ready-running}
spec: {domain: {}}
status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: LiveMigratable, status: "False"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: ready-shut-down}
spec: {domain: {}}
status: {phase: Succeeded, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: progressing-booting}
spec: {domain: {}}
status: {phase: Running, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: failed-crashed}
spec: {domain: {}}
status: {phase: Failed}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: suspended-paused}
spec: {domain: {}}
status: {phase: Running, conditions: [{type: Paused, status: "True"}]}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata: {name: ready-moved}
status: {phase: Succeeded}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata: {name: progressing-running}
status: {phase: Running}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata: {name: failed-aborted}
status: {phase: Failed}
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: ready-deployed}
status:
  conditions:
    - {type: Available, status: "True"}
    - {type: Progressing, status: "False"}
    - {type: Degraded, status: "False"}
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: progressing-updating}
status: {conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True"}]}
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: progressing-new}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: ready-changed-while-running, generation: 4}
spec: {runStrategy: Always}
status: {observedGeneration: 1, desiredGeneration: 4, ready: true}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: progressing-change-unseen, generation: 4}
spec: {runStrategy: Always}
status: {observedGeneration: 3, desiredGeneration: 3, ready: true}
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: progressing-new-deployment}
status: {targetDeploymentID: b, observedDeploymentID: a, conditions: [{type: Available, status: "True"}]}
