resources:
- login.yaml
patches:
- path: login.enc.yaml
