apiVersion: v1
kind: Pod
metadata:
  name: web
  labels:
    settings: unset
spec:
  containers:
  - {name: app, image: web}
