generators:
- getters.yaml
