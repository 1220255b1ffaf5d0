{{/* Values that may be absent, since `helm upgrade --reuse-values` takes no new defaults. */}}

{{/* The name of the Secret, or nothing for plain HTTP. */}}
{{- define "pvestack.tlsSecret" -}}
{{ (.Values.tls).existingSecret | default "" }}
{{- end -}}

{{- define "pvestack.scheme" -}}
{{ if include "pvestack.tlsSecret" . }}https{{ else }}http{{ end }}
{{- end -}}
