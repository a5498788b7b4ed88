# Source: github.com/strimzi/strimzi-kafka-operator, StrimziPodSetController.java
- group: core.strimzi.io
  kind: StrimziPodSet
  # A current pod is one of the revision that the set lists.
  current: >-
    status.?readyPods.orValue(0) == size(spec.?pods.orValue([]))
    && status.?currentPods.orValue(0) == size(spec.?pods.orValue([]))
