resources:
- ../base
helmCharts:
- name: shop
  valuesInline:
    size: large
