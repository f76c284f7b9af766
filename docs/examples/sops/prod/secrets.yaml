apiVersion: viaduct.ai/v1
kind: ksops
metadata:
  name: secrets
files:
- login.enc.yaml # this folder's, because this layer wrote the path
