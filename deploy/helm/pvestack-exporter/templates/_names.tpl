{{/* Names and labels that the objects share. */}}

{{- define "pvestack.name" -}}
{{- $name := printf "%s-%s" .Release.Name .Chart.Name -}}
{{- if contains .Chart.Name .Release.Name -}}
{{- $name = .Release.Name -}}
{{- end -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "pvestack.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "pvestack.labels" -}}
{{ include "pvestack.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* It ends with the labels, so that a caller can add to them. */}}
{{- define "pvestack.metadata" -}}
name: {{ include "pvestack.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "pvestack.labels" . | nindent 2 }}
{{- end -}}
