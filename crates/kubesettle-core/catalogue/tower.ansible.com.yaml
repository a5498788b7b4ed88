# Source: github.com/ansible/awx-resource-operator, roles/job/tasks/main.yml and
# roles/job_runner/tasks/{main,launch_job,launch_workflow}.yml
- group: tower.ansible.com
  kind: AnsibleJob
  # Its conditions describe the launch, not the job.
  failed: status.?ansibleJobResult.?status.orValue('') in ['failed', 'error', 'canceled']
  current: status.ansibleJobResult.status == 'successful'
- group: tower.ansible.com
  kind: AnsibleWorkflow
  failed: status.?ansibleWorkflowResult.?status.orValue('') in ['failed', 'error', 'canceled']
  current: status.ansibleWorkflowResult.status == 'successful'
  message: status.error_message
