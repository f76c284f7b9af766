generators:
- page.yaml
