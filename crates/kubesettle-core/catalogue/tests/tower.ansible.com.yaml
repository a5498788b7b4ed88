apiVersion: tower.ansible.com/v1alpha1
kind: AnsibleJob
metadata: {name: ready-successful}
status: {ansibleJobResult: {status: successful}}
---
apiVersion: tower.ansible.com/v1alpha1
kind: AnsibleJob
metadata: {name: progressing-launched}
status: {conditions: [{type: Running, status: "True", reason: Successful}]}
---
apiVersion: tower.ansible.com/v1alpha1
kind: AnsibleJob
metadata: {name: failed-in-error}
status: {ansibleJobResult: {status: error}}
---
apiVersion: tower.ansible.com/v1alpha1
kind: AnsibleWorkflow
metadata: {name: ready-successful}
status: {ansibleWorkflowResult: {status: successful}}
---
apiVersion: tower.ansible.com/v1alpha1
kind: AnsibleWorkflow
metadata: {name: progressing-launched}
status: {conditions: [{type: Running, status: "True", reason: Successful}]}
---
apiVersion: tower.ansible.com/v1alpha1
kind: AnsibleWorkflow
metadata: {name: failed-in-error}
status: {ansibleWorkflowResult: {status: error}}
