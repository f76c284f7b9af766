helmCharts:
- name: web
  releaseName: web
patches:
- target: {kind: ConfigMap, name: web}
  patch: |
    - {op: add, path: /data/size, value: large}
