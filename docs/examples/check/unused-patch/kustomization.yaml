resources:
- ../../diamond/base
patches:
- target: {kind: Deployment, name: wbe}
  patch: |
    - {op: replace, path: /spec/replicas, value: 2}
