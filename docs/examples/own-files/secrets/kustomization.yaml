generators:
- secrets.yaml
