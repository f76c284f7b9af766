resources:
- ../base
configMapGenerator:
- name: environment
  behavior: merge
  literals: [project=prod]
