resources:
- ../base
configMapGenerator:
- name: app
  behavior: merge
  files: [app.yaml]
  mergeFiles: [app.yaml]
