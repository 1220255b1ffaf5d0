# Whether the other alerts can see. A source counts as up while any exporter replica reads it.
groups:
  - name: pvestack-exporter
    rules:
      - alert: PvestackExporterAbsent
        expr: absent(pvestack_source_up)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No pvestack_exporter is being scraped.
          description: Prometheus reaches no pvestack_exporter, so no other alert can fire. Its host may be down.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackexporterabsent

      - alert: PvestackSourceAbsent
        expr: |
          max by (source, pve_cluster, kube_cluster) (max_over_time(pvestack_source_up[1d])) == 1
          unless on (source, pve_cluster, kube_cluster) pvestack_source_up
          and on () pvestack_source_up
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No exporter reports a cluster any more.
          description: >-
            The {{ $labels.source }} cluster {{ or $labels.pve_cluster $labels.kube_cluster }} was read within the last
            day, and now no exporter reports it.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestacksourceabsent

      - alert: PvestackSourceDown
        expr: max by (source, pve_cluster, kube_cluster) (pvestack_source_up{part=~"status|nodes"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A cluster cannot be read.
          description: No exporter can read the {{ $labels.source }} cluster {{ or $labels.pve_cluster $labels.kube_cluster }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestacksourcedown

      - alert: PvestackSourcePartDown
        expr: |
          max by (source, pve_cluster, kube_cluster, part) (pvestack_source_up) == 0
          unless on (source, pve_cluster, kube_cluster)
          max by (source, pve_cluster, kube_cluster) (pvestack_source_up{part=~"status|nodes"}) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Part of a cluster cannot be read.
          description: >-
            No exporter can read the part {{ $labels.part }} of the {{ $labels.source }} cluster
            {{ or $labels.pve_cluster $labels.kube_cluster }}, so the alerts that need it are blind.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestacksourcepartdown

      - alert: PvestackConfigReloadFailed
        expr: min(pvestack_config_last_reload_successful) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An exporter refused its new config.
          description: An exporter still runs on its previous config, and will not start again with the present one.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackconfigreloadfailed
