resources:
- ../secrets
patches:
- target: {kind: ksops}
  patch: |
    - {op: add, path: /files/-, value: login.enc.yaml}
