apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
  - name: app
    image: web:1
    envFrom:
    - configMapRef: {name: settings}
