{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "_files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "pvestack.name" $ }}-{{ base $path | trimSuffix ".json" | replace "_" "-" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "pvestack.labels" $ | nindent 4 }}
    {{- with $.Values.dashboards.labels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations: {{ toJson $.Values.dashboards.annotations }}
data:
  # The sidecar keeps every chart's dashboards in one folder, by this name.
  pvestack-{{ base $path }}: {{ $.Files.Get $path | toJson }}
{{- else }}
{{- fail "the chart has lost its link _files/dashboards; use it from a checkout, or copy it with `helm package`" }}
{{- end }}
{{- end }}
