apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
data:
  config.yml: |
    {{- include "pvestack.config" . | nindent 4 }}
  {{- if include "pvestack.tlsSecret" . }}
  web.yml: |
    tls_server_config: {cert_file: tls.crt, key_file: tls.key}
  {{- end }}
