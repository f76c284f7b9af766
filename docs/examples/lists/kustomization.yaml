resources:
- rules.yaml
- {source: slower.yaml, behavior: merge}
