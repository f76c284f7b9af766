namePrefix: shop-
generators:
- secrets.yaml
