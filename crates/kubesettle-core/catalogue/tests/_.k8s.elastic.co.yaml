apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: ready-green}
spec: {version: 9.1.0, nodeSets: [{count: 3}]}
status: {phase: Ready, health: green, version: 9.1.0, availableNodes: 3}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: progressing-node-missing}
spec: {version: 9.1.0, nodeSets: [{count: 1}, {count: 4}]}
status: {phase: Ready, health: green, availableNodes: 4}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: ready-single-node}
spec: {version: 9.1.0, nodeSets: [{count: 1}]}
status: {phase: Ready, health: yellow, availableNodes: 1}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: progressing-yellow}
spec: {version: 9.1.0, nodeSets: [{count: 3}]}
status: {phase: Ready, health: yellow, availableNodes: 3}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: progressing-old-version}
spec: {version: 9.1.0}
status: {phase: Ready, health: green, version: 9.0.0}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: progressing-migrating}
spec: {version: 9.1.0}
status: {phase: MigratingData, health: green}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: failed-invalid}
spec: {version: 9.1.0}
status: {phase: Invalid}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: suspended-paused, annotations: {eck.k8s.elastic.co/pause-orchestration: "true"}}
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: ready-green}
spec: {version: 9.1.0, count: 2}
status: {health: green, count: 2, availableNodes: 2, version: 9.1.0}
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: ready-scaled-to-zero}
spec: {version: 9.1.0}
status: {health: green, count: 0, version: 9.0.0}
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: progressing-rollout}
spec: {version: 9.1.0, count: 2}
status: {health: green, count: 3, availableNodes: 2}
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: progressing-new}
spec: {version: 9.1.0, count: 1}
---
apiVersion: apm.k8s.elastic.co/v1
kind: ApmServer
metadata: {name: progressing-old-version}
spec: {version: 9.1.0, count: 1}
status: {health: green, availableNodes: 1, version: 9.0.0}
---
apiVersion: apm.k8s.elastic.co/v1
kind: ApmServer
metadata: {name: suspended-unmanaged, annotations: {eck.k8s.elastic.co/managed: "false"}}
---
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata: {name: ready-green}
spec: {version: 9.1.0, daemonSet: {}}
status: {health: green, version: 9.1.0}
---
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata: {name: ready-scaled-to-zero}
spec: {version: 9.1.0, deployment: {replicas: 0}}
status: {health: red}
---
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata: {name: progressing-yellow}
spec: {version: 9.1.0, daemonSet: {}}
status: {health: yellow}
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata: {name: progressing-new}
spec: {version: 9.1.0}
---
apiVersion: agent.k8s.elastic.co/v1alpha1
kind: Agent
metadata: {name: suspended-unmanaged, annotations: {eck.k8s.elastic.co/managed: "false"}}
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: ready-green}
spec: {version: 9.1.0, count: 2}
status: {health: green, availableNodes: 2}
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: ready-scaled-to-zero}
spec: {version: 9.1.0}
status: {health: red, observedGeneration: 1}
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: progressing-yellow}
spec: {version: 9.1.0, count: 2}
status: {health: yellow, availableNodes: 1}
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: progressing-new}
spec: {version: 9.1.0, count: 1}
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: suspended-unmanaged, annotations: {eck.k8s.elastic.co/managed: "false"}}
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: progressing-new-with-no-count}
spec: {version: 9.0.0}
