namespace: prod
resources:
- ../../apps/api
- ../../apps/web
replicas:
- {name: web, count: 3}
