resources:
- ../base
patches:
- path: login.yaml
