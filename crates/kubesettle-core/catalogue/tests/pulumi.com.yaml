apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: ready-reconciled}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: progressing-new}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: progressing-retried}
status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True", reason: UpdateFailed}]}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: failed-bad-spec}
status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True", reason: SpecInvalid}]}
