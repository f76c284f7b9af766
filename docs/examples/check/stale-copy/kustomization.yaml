resources:
- pod.yaml
configMapGenerator:
- name: settings
replacements:
- source: {kind: ConfigMap, name: settings}
  targets:
  - select: {kind: Pod}
    fieldPaths: [metadata.labels.settings]
