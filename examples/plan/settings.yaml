apiVersion: v1
kind: Secret
metadata:
  name: shop
stringData:
  password: ${{ params.password }}
