resources:
- rollout.yaml
patches:
- path: debug.yaml
