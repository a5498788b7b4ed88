apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: ready-imported}
status: {phase: Succeeded, conditions: [{type: Ready, status: "True"}, {type: Running, status: "False"}]}
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: ready-for-a-consumer}
status: {phase: WaitForFirstConsumer, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: progressing-importing}
status: {phase: ImportInProgress}
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: progressing-new}
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataSource
metadata: {name: ready-found}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataSource
metadata: {name: progressing-new}
