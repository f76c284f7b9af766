resources:
- web
- jobs
