generators:
- login.yaml
