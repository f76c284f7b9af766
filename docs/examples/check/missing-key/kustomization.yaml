resources:
- pod.yaml
configMapGenerator:
- name: settings
  literals: [color=red]
