apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  size: {{ .Values.size }}
  color: {{ .Values.color }}
  hosts: {{ join "," .Values.hosts }}
