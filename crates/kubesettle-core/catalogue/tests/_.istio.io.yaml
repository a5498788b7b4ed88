apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: ready-without-status}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: progressing-spreading}
status: {conditions: [{type: Reconciled, status: "False"}]}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: progressing-no-waypoint}
status: {conditions: [{type: WaypointAccepted, status: "False"}]}
---
apiVersion: telemetry.istio.io/v1
kind: Telemetry
metadata: {name: ready-without-status}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: ready-with-an-old-error, generation: 5}
status: {observedGeneration: "4", validationMessages: [{level: ERROR}]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: progressing-with-an-error, generation: 5}
status: {observedGeneration: "5", validationMessages: [{level: ERROR, type: {code: IST0101}}]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: ready-with-a-warning, generation: 5}
status: {observedGeneration: "5", validationMessages: [{level: WARNING}]}
---
apiVersion: networking.istio.io/v1
kind: Sidecar
metadata: {name: progressing-distributed-before, generation: 5}
status: {observedGeneration: "4", conditions: [{type: Reconciled, status: "True"}]}
---
apiVersion: networking.istio.io/v1
kind: Sidecar
metadata: {name: ready-no-longer-reported-on, generation: 5}
status: {observedGeneration: "1", conditions: [{type: Reconciled, status: "False"}]}
