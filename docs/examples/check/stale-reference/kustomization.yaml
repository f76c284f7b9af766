resources:
- pod.yaml
configMapGenerator:
- name: settings
  literals: [size=small]
