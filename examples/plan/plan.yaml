# yaml-language-server: $schema=../../schemas/plan.schema.json
#
#   SHOP_PASSWORD=… kubesettle run examples/plan/plan.yaml -p version=1.28
apiVersion: kubesettle/v1
kind: Plan
name: shop
params:
  version: {default: "1.27", description: The tag of the shop's image}
  replicas: {default: 2}
  password: {secret: true, env: SHOP_PASSWORD}
phases:
  - name: prepare
    steps:
      - {name: settings, apply: [settings.yaml]}
      - {name: migrate, apply: [migrate.yaml], timeout: 5m}
  - name: deploy
    steps:
      - {name: web, apply: [web.yaml]}
      - name: grow
        scale:
          object: deployment/shop
          replicas: ${{ params.replicas }}
onFailure:
  - {name: alarm, apply: [alarm.yaml]}
