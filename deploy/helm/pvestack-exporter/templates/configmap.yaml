apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
data:
  config.yml: |
    {{- include "pvestack.config" . | nindent 4 }}
