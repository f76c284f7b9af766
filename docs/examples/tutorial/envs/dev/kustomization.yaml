namespace: dev
resources:
- ../../apps/api
- ../../apps/web
