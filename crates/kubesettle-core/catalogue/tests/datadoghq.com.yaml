apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: ready-running}
spec: {features: {}}
status: {agent: {desired: 3, ready: 3, upToDate: 3}, clusterAgent: {state: Running, replicas: 2, readyReplicas: 2}}
---
apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: ready-without-node-agent}
spec: {override: {nodeAgent: {disabled: true}}}
status: {clusterAgent: {state: Running, replicas: 1, readyReplicas: 1}}
---
apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: ready-runner-scaled-to-zero}
spec: {override: {clusterChecksRunner: {replicas: 0}}}
status: {agent: {desired: 1, ready: 1, upToDate: 1}, clusterChecksRunner: {state: Progressing}}
---
apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: progressing-node-agents}
spec: {features: {}}
status: {agent: {state: Running, desired: 3, ready: 1, upToDate: 3}}
---
apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: progressing-cluster-agent}
spec: {features: {}}
status: {agent: {desired: 0, ready: 0, upToDate: 0}, clusterAgent: {state: Progressing}}
---
apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: progressing-error}
spec: {features: {}}
status: {agent: {desired: 1, ready: 1, upToDate: 1}, conditions: [{type: DatadogAgentReconcileError, status: "True"}]}
---
apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: progressing-new}
spec: {features: {}}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: ready-valid}
status: {conditions: [{type: Active, status: "True"}, {type: Valid, status: "True"}, {type: Error, status: "False"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: ready-unused}
status: {conditions: [{type: Active, status: "False"}, {type: Valid, status: "False"}, {type: Error, status: "False"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: progressing-no-data}
status: {conditions: [{type: Active, status: "True"}, {type: Valid, status: "False"}, {type: Error, status: "True"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: progressing-new}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMonitor
metadata: {name: ready-alerting}
status: {id: 7, monitorState: Alert, conditions: [{type: Active, status: "True"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMonitor
metadata: {name: progressing-update-refused}
status: {id: 7, conditions: [{type: Error, status: "True"}]}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMonitor
metadata: {name: progressing-new}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogSLO
metadata: {name: ready-synced}
status: {syncStatus: OK}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogSLO
metadata: {name: progressing-refused}
status: {syncStatus: error creating SLO}
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogSLO
metadata: {name: progressing-new}
---
apiVersion: datadoghq.com/v2alpha1
kind: DatadogAgent
metadata: {name: unknown-on-no-node}
status: {agent: {desired: 0, ready: 0, upToDate: 0}}
