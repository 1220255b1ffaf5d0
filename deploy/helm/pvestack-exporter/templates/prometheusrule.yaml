{{- if .Values.prometheusRule.enabled -}}
{{- $groups := list -}}
{{- range $path, $_ := .Files.Glob "_files/alerts/*.rules.yml" -}}
{{- $groups = concat $groups ($.Files.Get $path | fromYaml).groups -}}
{{- else -}}
{{- fail "the chart has lost its link _files/alerts; use it from a checkout, or copy it with `helm package`" -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
