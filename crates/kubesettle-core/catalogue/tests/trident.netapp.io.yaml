apiVersion: trident.netapp.io/v1
kind: TridentOrchestrator
metadata: {name: ready-installed}
spec: {namespace: trident}
status: {status: Installed}
---
apiVersion: trident.netapp.io/v1
kind: TridentOrchestrator
metadata: {name: ready-uninstalled}
spec: {uninstall: true}
status: {status: Uninstalled}
---
apiVersion: trident.netapp.io/v1
kind: TridentOrchestrator
metadata: {name: progressing-uninstall}
spec: {uninstall: true}
status: {status: Installed}
---
apiVersion: trident.netapp.io/v1
kind: TridentOrchestrator
metadata: {name: progressing-retried}
spec: {namespace: trident}
status: {status: Failed}
---
apiVersion: trident.netapp.io/v1
kind: TridentBackendConfig
metadata: {name: ready-bound}
status: {phase: Bound, lastOperationStatus: Success}
---
apiVersion: trident.netapp.io/v1
kind: TridentBackendConfig
metadata: {name: progressing-update-refused}
status: {phase: Bound, lastOperationStatus: Failed}
---
apiVersion: trident.netapp.io/v1
kind: TridentBackendConfig
metadata: {name: progressing-new}
