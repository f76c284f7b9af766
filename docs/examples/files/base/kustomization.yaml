configMapGenerator:
- name: app
  files: [app.yaml]
