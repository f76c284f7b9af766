apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: app
    image: web:1
    env:
    - name: SIZE
      valueFrom:
        configMapKeyRef: {name: settings, key: size}
