{{- /* This follows the table in collector/collector.go, and a test compares the two. */ -}}
{{- $on := .Values.collectors -}}
{{- $core := list -}}
{{- if or $on.node $on.events $on.usage $on.placement }}{{ $core = append $core "nodes" }}{{ end -}}
{{- if or $on.node $on.gameserver $on.placement }}{{ $core = append $core "pods" }}{{ end -}}
{{- if $on.events }}{{ $core = append $core "events" }}{{ end -}}
{{- /* Releases of one name in two namespaces must not share these. */ -}}
{{- $name := printf "%s:%s" .Release.Namespace (include "pvestack.name" .) -}}
{{- if $core -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "pvestack.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: {{ toJson $core }}
    verbs: [list, watch]
  {{- if $on.usage }}
  - apiGroups: [metrics.k8s.io]
    resources: [nodes]
    verbs: [list]
  {{- end }}
  {{- if $on.gameserver }}
  - apiGroups: [game.kruise.io]
    resources: [gameservers, gameserversets]
    verbs: [list, watch]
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
