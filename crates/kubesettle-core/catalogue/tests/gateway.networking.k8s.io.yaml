apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: ready-accepted, generation: 2}
status:
  ancestors:
    - conditions: [{type: Accepted, status: "True", observedGeneration: 2}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: ready-unused}
status: {ancestors: []}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: progressing-stale, generation: 2}
status:
  ancestors:
    - conditions: [{type: Accepted, status: "True", observedGeneration: 1}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: progressing-refused-by-one}
status:
  ancestors:
    - conditions: [{type: Accepted, status: "True"}]
    - conditions: [{type: Accepted, status: "False", reason: Conflicted}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: progressing-no-certificate}
status:
  ancestors:
    - conditions: [{type: Accepted, status: "True"}, {type: ResolvedRefs, status: "False"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: progressing-new}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: ready-programmed}
status: {conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: progressing-accepted}
status: {conditions: [{type: Accepted, status: "True"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: progressing-new}
