namespace: shop
resources:
- ../../helm/base
