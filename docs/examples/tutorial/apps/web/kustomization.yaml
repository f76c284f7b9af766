resources:
- deployment.yaml
generators:
- login.yaml
