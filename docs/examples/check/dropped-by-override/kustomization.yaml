resources:
- ../../sops/base
- pod.yaml
patches:
- target: {kind: ksops}
  patch: |
    - {op: replace, path: /files, value: []}
