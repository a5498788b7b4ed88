# A broken release: its command has a typing error.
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
      # The demo's nodes run no containers, so these say what this one does.
      annotations:
        testkit/start: "0"
        testkit/run: "0"
        testkit/exit-code: "1"
        testkit/log: |
          nginx: [emerg] unknown directive "deamon" in command line
    spec:
      containers:
        - name: web
          image: nginx:1.28
          command: [nginx, -g, "deamon off;"]
          readinessProbe:
            httpGet:
              port: 80
            initialDelaySeconds: 2
          lifecycle:
            preStop:
              exec:
                command: [sleep, "8"]
