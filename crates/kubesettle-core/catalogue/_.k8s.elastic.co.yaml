# Source: github.com/elastic/cloud-on-k8s, pkg/apis/elasticsearch/v1/status.go, the types of the other kinds,
# pkg/controller/common/status.go and unmanaged.go, and pkg/controller/agent/health.go
- group: "*.k8s.elastic.co"
  kind: Elasticsearch
  suspended: >-
    metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false'
    || metadata.?annotations[?'eck.k8s.elastic.co/pause-orchestration'].orValue('') == 'true'
  failed: status.?phase.orValue('') == 'Invalid'
  # The phase can stay Ready when a node is lost.
  # A single node has nowhere to put replica shards, so it stays yellow.
  current: >-
    status.phase == 'Ready' && status.?version.orValue(spec.version) == spec.version
    && (status.health == 'green' || (status.health == 'yellow' && spec.nodeSets.map(s, s.?count.orValue(0)) == [1]))
    && status.?availableNodes.orValue(0) >= spec.nodeSets.map(s, s.?count.orValue(0)).sum()
  message: "condition('ReconciliationComplete').status == 'False' ? condition('ReconciliationComplete').message : ''"
- group: "*.k8s.elastic.co"
  kind: [ApmServer, ElasticMapsServer, EnterpriseSearch, Kibana]
  suspended: >-
    metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false'
    || metadata.?annotations[?'eck.k8s.elastic.co/pause-orchestration'].orValue('') == 'true'
  # Green only says that the Deployment is available, which it also is during a rollout.
  current: >-
    status.health == 'green' && status.?availableNodes.orValue(0) == spec.?count.orValue(0)
    && status.?count.orValue(0) <= spec.?count.orValue(0)
    && (spec.?count.orValue(0) == 0 || status.?version.orValue(spec.version) == spec.version)
- group: "*.k8s.elastic.co"
  kind: [Agent, Beat]
  suspended: >-
    metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false'
    || metadata.?annotations[?'eck.k8s.elastic.co/pause-orchestration'].orValue('') == 'true'
  # With no pods it is red, even if none are wanted.
  current: >-
    spec.?deployment.?replicas.orValue(1) == 0 || spec.?statefulSet.?replicas.orValue(1) == 0
    ? has(status.health) && status.?availableNodes.orValue(0) == 0
    : status.health == 'green' && status.?version.orValue(spec.version) == spec.version
- group: "*.k8s.elastic.co"
  kind: Logstash
  suspended: >-
    metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false'
    || metadata.?annotations[?'eck.k8s.elastic.co/pause-orchestration'].orValue('') == 'true'
  # Older releases report no health, and with no pods it is red.
  current: >-
    (!has(status.availableNodes) || status.availableNodes == spec.count)
    && (status.?health.orValue(has(status.availableNodes) ? 'green' : '') == 'green'
    && (!has(status.version) || status.version == spec.version)
    || has(status.observedGeneration) && spec.?count.orValue(0) == 0)
