kustomizeBinary: kgen
releases:
- name: login
  chart: ../sops/prod
- name: shop
  chart: ../helm/prod
