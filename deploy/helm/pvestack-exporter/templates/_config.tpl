{{/* The exporter's config file. Its paths are relative to its own folder. */}}

{{- define "pvestack.config" -}}
kubernetes:
  - name: {{ required "set clusterName, which becomes the kube_cluster label" .Values.clusterName | quote }}
    in_cluster: true
    {{- with .Values.nodeLabels }}
    node_labels: {{ toJson . }}
    {{- end }}
    {{- with .Values.playersKey }}
    players_key: {{ quote . }}
    {{- end }}
    {{- with .Values.overrides }}
    {{- if not $.Values.proxmox }}{{ fail "overrides need an entry in proxmox" }}{{ end }}
    overrides: {{ toJson . }}
    {{- end }}
{{- with .Values.accept }}
accept: {{ toJson . }}
{{- end }}
{{- with .Values.proxmox }}
proxmox:
  {{- range $i, $source := . }}
  {{- if not .urls }}{{ fail "each entry in proxmox needs a URL in urls" }}{{ end }}
  {{- if regexMatch "[@?]" (join " " .urls) }}{{ fail "a URL in proxmox must not have a user, a password or a query; the token belongs in existingSecret" }}{{ end }}
  {{- if and (gt (len $.Values.proxmox) 1) (not .name) }}{{ fail "each entry in proxmox needs a name, since there are several" }}{{ end }}
  - urls: {{ toJson .urls }}
    token_file: proxmox-{{ $i }}.token
    {{- if .caKey }}
    ca_file: proxmox-{{ $i }}.pem
    {{- end }}
    {{- with .serverName }}
    server_name: {{ quote . }}
    {{- end }}
    {{- with .noBackupTag }}
    no_backup_tag: {{ quote . }}
    {{- end }}
    {{- with .essentialTag }}
    essential_tag: {{ quote . }}
    {{- end }}
    {{- with .fingerprints }}
    fingerprints: {{ toJson . }}
    {{- end }}
    {{- if .insecureSkipVerify }}
    insecure_skip_verify: true
    {{- end }}
    {{- with .name }}
    name: {{ quote . }}
    {{- end }}
    {{- with .maxSampleAge }}
    max_sample_age: {{ . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- with .Values.pbs }}
pbs:
  {{- range $i, $server := . }}
  {{- if regexMatch "[@?]" .url }}
  {{- fail "a URL in pbs must not have a user, a password or a query; the token belongs in existingSecret" }}
  {{- end }}
  {{- if and (gt (len $.Values.pbs) 1) (not .name) }}{{ fail "each entry in pbs needs a name, since there are several" }}{{ end }}
  - url: {{ quote .url }}
    token_file: pbs-{{ $i }}.token
    {{- if .caKey }}
    ca_file: pbs-{{ $i }}.pem
    {{- end }}
    {{- with .fingerprint }}
    fingerprint: {{ quote . }}
    {{- end }}
    {{- with .name }}
    name: {{ quote . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end -}}
