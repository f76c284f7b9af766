configMapGenerator:
- name: settings
  behavior: merge
  literals: [size=large]
