helmCharts:
- name: shop
  releaseName: shop
  valuesInline:
    size: medium
    color: red
    hosts: [example.com]
