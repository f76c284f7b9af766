namespace: shop
namePrefix: eu-
configMapGenerator:
- name: settings
  literals: [size=small, color=red]
