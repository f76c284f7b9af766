namespace: staging
resources:
- ../../apps/api
- ../../apps/web
