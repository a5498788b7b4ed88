apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: ready-without-nodes}
status: {nodes: 0, conditions: [{type: Ready, status: "True"}, {type: NodeRegistrationHealthy, status: "Unknown"}]}
---
apiVersion: karpenter.sh/v1beta1
kind: NodePool
metadata: {name: ready-v1beta1}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: progressing-new}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: ready-drifted}
status: {conditions: [{type: Ready, status: "True"}, {type: Drifted, status: "True"}]}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: progressing-launched}
status: {conditions: [{type: Ready, status: "Unknown"}, {type: Launched, status: "True"}]}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: progressing-new}
