apiVersion: core.humio.com/v1alpha1
kind: HumioCluster
metadata: {name: ready-running}
status: {state: Running}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioCluster
metadata: {name: progressing-restart}
status: {state: Restarting}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioCluster
metadata: {name: progressing-new}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioExternalCluster
metadata: {name: ready-reached}
status: {state: Ready}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioExternalCluster
metadata: {name: progressing-unreached}
status: {state: Unknown}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioExternalCluster
metadata: {name: progressing-new}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioParser
metadata: {name: ready-exists}
status: {state: Exists}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioView
metadata: {name: progressing-no-cluster}
status: {state: ConfigError}
---
apiVersion: core.humio.com/v1alpha1
kind: HumioRepository
metadata: {name: progressing-new}
