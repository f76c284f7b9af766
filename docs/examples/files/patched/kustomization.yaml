resources:
- ../base
patches:
- target: {kind: ConfigMap, name: app}
  patch: |
    - {op: replace, path: /data/app.yaml/log/level, value: warn}
