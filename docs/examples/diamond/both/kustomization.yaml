sources:
- behavior: upsert
  resources: [../scaled, ../canary]
