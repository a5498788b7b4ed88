# A web shop whose pods take 2 s to become ready and 8 s to stop.
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector:
    app: shop
  ports:
    - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      containers:
        - name: web
          image: nginx:1.27
          readinessProbe:
            httpGet:
              port: 80
            initialDelaySeconds: 2
          lifecycle:
            preStop:
              exec:
                command: [sleep, "8"]
