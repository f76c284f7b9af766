apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  size: small
