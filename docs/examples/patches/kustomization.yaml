resources:
- workloads.yaml
patches:
# Append to a list that some have and some lack.
- target: {kind: Deployment}
  options: {createMissingPath: true, requireMatch: true}
  patch: |
    - op: add
      path: /spec/template/spec/containers/[name=app]/env/-
      value: {name: REGION, value: eu}
# Give a default, only where there is no value.
- target: {kind: Deployment, missingPathEntry: /spec/replicas}
  patch: |
    - {op: add, path: /spec/replicas, value: 2}
# Remove something from those that have it.
- target: {kind: Deployment}
  options: {ignoreMissingPath: true}
  patch: |
    - op: remove
      path: /spec/template/spec/containers/[name=app]/env/[name=DEBUG]
