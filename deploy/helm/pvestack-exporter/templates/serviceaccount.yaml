apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
# Only the exporter's pod asks for the token.
automountServiceAccountToken: false
