apiVersion: notification.toolkit.fluxcd.io/v1
kind: Receiver
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: notification.toolkit.fluxcd.io/v1
kind: Receiver
metadata: {name: progressing-new}
---
apiVersion: notification.toolkit.fluxcd.io/v1
kind: Receiver
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Alert
metadata: {name: ready-without-status}
spec: {eventSeverity: info}
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Provider
metadata: {name: ready-without-status}
spec: {type: slack}
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Alert
metadata: {name: suspended-by-spec}
spec: {suspend: true}
---
apiVersion: notification.toolkit.fluxcd.io/v1beta2
kind: Provider
metadata: {name: progressing-on-old-controller}
spec: {type: slack}
status: {conditions: [{type: Ready, status: "False"}]}
