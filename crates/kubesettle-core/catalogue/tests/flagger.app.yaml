apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: ready-initialized}
spec: {}
status: {phase: Initialized}
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: ready-promoted}
spec: {}
status: {phase: Succeeded}
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: progressing-at-gate}
spec: {}
status: {phase: WaitingPromotion}
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: progressing-rolled-back}
spec: {}
status: {phase: Failed}
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: progressing-new}
spec: {}
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata: {name: ready-without-status}
