kind: ZarfPackageConfig
variables: [{name: NS, default: shop}]
components:
- name: web
  import: {path: ., name: base}
  healthChecks: [{apiVersion: apps/v1, kind: Deployment, namespace: "###ZARF_VAR_NS###", name: web}]
- name: base
  actions:
    onDeploy:
      after:
      - maxTotalSeconds: 5
        wait: {cluster: {kind: pod, name: app=web, namespace: $ZARF_VAR_NS, condition: "{.status.phase}=Running"}}
