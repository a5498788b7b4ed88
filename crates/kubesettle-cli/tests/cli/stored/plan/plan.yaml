apiVersion: kubesettle/v1
kind: Plan
name: shop
params:
  version: {default: "1"}
phases:
  - name: prepare
    steps:
      - {name: settings, apply: settings.yaml}
      - {name: hooks, apply: hooks.yaml}
  - name: deploy
    steps:
      - {name: web, apply: web.yaml}
      - {name: grow, scale: {object: deployment/web, replicas: 2}}
      - {name: release, apply: release.yaml}
      - {name: done, apply: done.yaml}
