apiVersion: core.strimzi.io/v1beta2
kind: StrimziPodSet
metadata: {name: ready-rolled}
spec: {pods: [{}, {}]}
status: {pods: 2, readyPods: 2, currentPods: 2}
---
apiVersion: core.strimzi.io/v1beta2
kind: StrimziPodSet
metadata: {name: progressing-rolling}
spec: {pods: [{}, {}]}
status: {pods: 2, readyPods: 2, currentPods: 1}
---
apiVersion: core.strimzi.io/v1beta2
kind: StrimziPodSet
metadata: {name: progressing-new}
spec: {pods: [{}]}
