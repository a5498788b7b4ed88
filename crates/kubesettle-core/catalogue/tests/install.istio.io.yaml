apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: ready-healthy}
status: {status: HEALTHY}
---
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: ready-by-number}
status: {status: 3}
---
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: progressing-error}
status: {status: ERROR}
---
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: progressing-new}
---
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: suspended-ignored, annotations: {install.istio.io/ignoreReconcile: "true"}}
