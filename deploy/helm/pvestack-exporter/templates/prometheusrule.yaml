{{- if .Values.prometheusRule.enabled -}}
{{- $values := .Values.prometheusRule -}}
{{- $changes := $values.alerts | default dict -}}
{{- $groups := list -}}
{{- $alerts := list -}}
{{- $thresholds := list -}}
{{- range $path, $_ := .Files.Glob "_files/alerts/*.rules.yml" -}}
{{- range ($.Files.Get $path | fromYaml).groups | required (printf "%s has no groups" $path) -}}
  {{- $rules := list -}}
  {{- range .rules -}}
    {{- $change := get $changes (.alert | default "") | default dict -}}
    {{- if eq (.record | default "") "default:pvestack_threshold" }}{{ $thresholds = append $thresholds .labels.name }}{{ end -}}
    {{- if .alert -}}
      {{- $alerts = append $alerts .alert -}}
      {{- $_ := set . "labels" (mergeOverwrite dict (.labels | default dict) ($values.alertLabels | default dict) ($change.labels | default dict)) -}}
    {{- end -}}
    {{- if dig "enabled" true $change }}{{ $rules = append $rules . }}{{ end -}}
  {{- end -}}
  {{- if $rules }}{{ $groups = append $groups (set . "rules" $rules) }}{{ end -}}
{{- end -}}
{{- else -}}
{{- fail "the chart has lost its link _files/alerts; use it from a checkout, or copy it with `helm package`" -}}
{{- end -}}
{{- range $name, $_ := $changes -}}
{{- if not (has $name $alerts) }}{{ fail (printf "prometheusRule.alerts names %q, which is no alert; the alerts are: %s" $name (uniq $alerts | sortAlpha | join ", ")) }}{{ end -}}
{{- end -}}
{{- /* The same settings that alerts/settings.example.yml records. */ -}}
{{- $settings := list -}}
{{- range $name, $value := $values.thresholds -}}
{{- if not (has $name $thresholds) -}}
{{- fail (printf "prometheusRule.thresholds names %q, which is no threshold; they are: %s" $name (sortAlpha $thresholds | join ", ")) -}}
{{- end -}}
{{- $rule := dict "record" "setting:pvestack_threshold" "labels" (dict "name" $name) "expr" (printf "vector(%v)" $value) -}}
{{- $settings = append $settings $rule -}}
{{- end -}}
{{- with $values.runbookURL -}}
{{- $settings = append $settings (dict "record" "setting:pvestack_runbooks" "labels" (dict "url" .) "expr" "vector(1)") -}}
{{- end -}}
{{- if $settings }}{{ $groups = append $groups (dict "name" "pvestack-own-settings" "rules" $settings) }}{{ end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "pvestack.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
