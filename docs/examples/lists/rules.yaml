apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
spec:
  groups:
  - name: web
    rules:
    - {alert: Down, expr: up == 0, for: 1m}
    - {alert: Slow, expr: latency > 1, for: 5m}
