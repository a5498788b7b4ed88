apiVersion: kubesettle/v1
kind: Plan
name: shop
params: {count: {default: 2, type: integer}, tag: {default: a}}
phases:
- name: deploy
  strategy: parallel
  steps:
  - {name: web, apply: app.yaml, timeout: 1m}
  - {name: up, wait: [pods], selector: "a=${{ params.tag }}", for: condition=Ready}
  - {name: more, scale: {object: deploy/web, replicas: "${{ params.count }}"}}
  - {name: move, swap: {old: deploy/a, new: deploy/b, strategy: rolling, maxSurge: 25%}}
onFailure:
- {name: undo, delete: [job/a, app.yaml]}
