# The checks of a Zarf package, for `kubesettle wait --zarf`.
kind: ZarfPackageConfig
metadata:
  name: shop
components:
  - name: shop
    required: true
    healthChecks:
      - {apiVersion: apps/v1, kind: Deployment, name: shop}
      - {apiVersion: v1, kind: Service, name: shop}
