sources:
- behavior: upsert
  resources: [../prod, ../us]
