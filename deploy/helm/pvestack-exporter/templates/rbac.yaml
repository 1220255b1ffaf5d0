{{- $rules := list -}}
{{- $optional := dig "optionalPermissions" true .Values.AsMap -}}
{{- range .Files.Get "_files/permissions.yaml" | fromYamlArray -}}
{{- $needed := false -}}
{{- range .collectors }}{{ $needed = or $needed (dig . true $.Values.collectors) }}{{ end -}}
{{- if and $needed (or $optional (not .optional)) (or $.Values.proxmox (not .needsProxmox)) }}{{ $rules = append $rules (pick . "apiGroups" "resources" "verbs") }}{{ end -}}
{{- end -}}
{{- /* Releases of one name in two namespaces must not share these. */ -}}
{{- $name := printf "%s:%s" .Release.Namespace (include "pvestack.name" .) -}}
{{- if $rules -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "pvestack.labels" . | nindent 4 }}
rules:
  {{- range $rules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "pvestack.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "pvestack.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
