resources:
- ../base
patches:
- path: secrets.yaml
