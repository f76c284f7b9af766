apiVersion: v1
kind: Pod
metadata:
  name: web
  labels:
    project: unset
spec:
  containers:
  - {name: app, image: web}
