{{- if .Values.serviceMonitor.enabled -}}
{{- $values := .Values.serviceMonitor -}}
{{- /* Without honorLabels, a game server's namespace would become exported_namespace. */ -}}
{{- $endpoint := dict "port" "metrics" "honorLabels" true -}}
{{- range $key, $value := pick $values "interval" "scrapeTimeout" "relabelings" "metricRelabelings" -}}
{{- if $value }}{{ $_ := set $endpoint $key $value }}{{ end -}}
{{- end -}}
{{- with include "pvestack.tlsSecret" . -}}
{{- $tls := dict "serverName" ($.Values.tls.serverName | default (printf "%s.%s.svc" (include "pvestack.name" $) $.Release.Namespace)) -}}
{{- $caKey := dig "caKey" "ca.crt" $.Values.tls -}}
{{- if $caKey }}{{ $_ := set $tls "ca" (dict "secret" (dict "name" . "key" $caKey)) }}{{ end -}}
{{- $endpoint = merge $endpoint (dict "scheme" "https" "tlsConfig" $tls) -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
    {{- with $values.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "pvestack.selector" . | nindent 6 }}
  endpoints:
    - {{ toYaml $endpoint | nindent 6 | trim }}
    {{- if $values.pve }}
    {{- range .Values.proxmox }}
    - path: /pve
      {{- with .name }}
      params: {target: [{{ quote . }}]}
      {{- end }}
      {{- omit $endpoint "relabelings" | toYaml | nindent 6 }}
      # Its series name no cluster, and queries on them join by instance.
      relabelings:
        - {action: replace, targetLabel: job, replacement: pve}
        {{- $instance := .name | default "proxmox" | replace "$" "$$" }}
        {{- if gt (int $.Values.replicas) 1 }}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name], replacement: {{ printf "%s/$1" $instance | quote -}} }
        {{- else }}
        - {action: replace, targetLabel: instance, replacement: {{ quote $instance -}} }
        {{- end }}
        {{- range $values.relabelings }}
        - {{ toJson . }}
        {{- end }}
    {{- else }}
    {{- fail "serviceMonitor.pve needs an entry in proxmox" }}
    {{- end }}
    {{- end }}
{{- end }}
