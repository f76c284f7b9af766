namePrefix: shop-
resources:
- web.yaml
generators:
- login.yaml
