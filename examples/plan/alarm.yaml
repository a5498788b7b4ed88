apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-alarm
data:
  failedVersion: ${{ params.version }}
