apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: ready-admitted}
spec: {host: a.example.com}
status:
  ingress:
    - {host: a.example.com, conditions: [{type: Admitted, status: "True"}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: ready-by-subdomain}
spec: {subdomain: a}
status:
  ingress:
    - {host: a.example.com, conditions: [{type: Admitted, status: "True"}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: progressing-refused-by-one}
spec: {host: a.example.com}
status:
  ingress:
    - {host: a.example.com, conditions: [{type: Admitted, status: "True"}]}
    - {host: a.example.com, conditions: [{type: Admitted, status: "False", reason: HostAlreadyClaimed}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: progressing-other-host}
spec: {host: b.example.com}
status:
  ingress:
    - {host: a.example.com, conditions: [{type: Admitted, status: "True"}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: progressing-new}
spec: {host: a.example.com}
