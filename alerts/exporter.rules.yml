# Whether the other alerts can see. A source counts as up while any exporter replica reads it.
# Needs recording.rules.yml.
groups:
  - name: pvestack-exporter
    rules:
      - alert: PvestackExporterAbsent
        expr: |
          absent(pvestack_source_up)
          unless on () setting:pvestack_alert_off{alert="PvestackExporterAbsent"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No pvestack_exporter is being scraped.
          description: Prometheus reaches no pvestack_exporter, so no other alert can fire. Its host may be down.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackexporterabsent'

      - alert: PvestackSourceAbsent
        expr: |
          max by (source, pve_cluster, kube_cluster) (max_over_time(pvestack_source_up{source!="pbs"}[1d])) == 1
          unless on (source, pve_cluster, kube_cluster) pvestack_source_up
          and on () pvestack_source_up
          unless on () setting:pvestack_alert_off{alert="PvestackSourceAbsent"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No exporter reports a cluster any more.
          description: >-
            The {{ $labels.source }} cluster {{ or $labels.pve_cluster $labels.kube_cluster }} was read within the last
            day, and now no exporter reports it.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacksourceabsent'

      - alert: PvestackSourceDown
        expr: |
          max by (source, pve_cluster, kube_cluster) (pvestack_source_up{source!="pbs", part=~"status|nodes"}) == 0
          unless on (pve_cluster, kube_cluster) pvestack_accepted_finding{check="source_down"}
          unless on () setting:pvestack_alert_off{alert="PvestackSourceDown"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A cluster cannot be read.
          description: No exporter can read the {{ $labels.source }} cluster {{ or $labels.pve_cluster $labels.kube_cluster }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacksourcedown'

      - alert: PvestackSourcePartDown
        expr: |
          max by (source, pve_cluster, kube_cluster, pbs_server, part) (pvestack_source_up) == 0
          unless on (source, pve_cluster, kube_cluster, pbs_server)
          max by (source, pve_cluster, kube_cluster, pbs_server) (pvestack_source_up{part=~"status|nodes"}) == 0
          unless on (pve_cluster, kube_cluster, pbs_server) pvestack_accepted_finding{check="source_down"}
          unless on () setting:pvestack_alert_off{alert="PvestackSourcePartDown"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Part of a cluster cannot be read.
          description: >-
            No exporter can read the part {{ $labels.part }} of the {{ with $labels.pbs_server }}backup server {{ . }}{{ else }}
            {{- $labels.source }} cluster {{ or $labels.pve_cluster $labels.kube_cluster }}{{ end }}, so the alerts that need it are blind.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacksourcepartdown'

      - alert: PvestackConfigReloadFailed
        expr: |
          min(pvestack_config_last_reload_successful) == 0
          unless on () setting:pvestack_alert_off{alert="PvestackConfigReloadFailed"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An exporter refused its new config.
          description: An exporter still runs on its previous config, and will not start again with the present one.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackconfigreloadfailed'

      - alert: PvestackThresholdInvalid
        expr: |
          group by (name) (
            setting:pvestack_threshold unless on (name) default:pvestack_threshold
            or
            setting:pvestack_threshold{name=~".+_ratio"} > 1
          )
          unless on () setting:pvestack_alert_off{alert="PvestackThresholdInvalid"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A threshold of your own has a wrong name or value.
          description: >-
            The threshold {{ $labels.name }} does not exist, or is a ratio above 1. A ratio of 90% is written 0.9.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackthresholdinvalid'
