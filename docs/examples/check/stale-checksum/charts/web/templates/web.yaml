apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  size: {{ .Values.size }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations:
        checksum/config: {{ sha256sum .Values.size }}
    spec:
      containers:
      - name: app
        image: web:1
        envFrom:
        - configMapRef: {name: web}
