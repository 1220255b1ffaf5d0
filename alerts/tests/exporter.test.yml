rule_files: [../recording.rules.yml, ../exporter.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-exporter]

tests:
  - name: the only exporter goes away after 10 minutes
    input_series:
      - {series: 'pvestack_source_up{source="proxmox", pve_cluster="lab", part="status"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackExporterAbsent}
      - eval_time: 15m
        alertname: PvestackExporterAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No pvestack_exporter is being scraped.
              description: Prometheus reaches no pvestack_exporter, so no other alert can fire. Its host may be down.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackexporterabsent
      - {eval_time: 30m, alertname: PvestackSourceAbsent}

  - name: one cluster loses its only exporter, another one of two
    input_series:
      - {series: 'pvestack_source_up{source="kubernetes", kube_cluster="prod", part="nodes", instance="a"}', values: 1x9 stale}
      - {series: 'pvestack_source_up{source="proxmox", pve_cluster="lab", part="status", instance="a"}', values: 1x9 stale}
      - {series: 'pvestack_source_up{source="proxmox", pve_cluster="lab", part="status", instance="b"}', values: _x1 1x30}
      # The name that a source has until it is first read.
      - {series: 'pvestack_source_up{source="proxmox", pve_cluster="192.0.2.1", part="status", instance="b"}', values: 0 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackSourceAbsent}
      - eval_time: 15m
        alertname: PvestackSourceAbsent
        exp_alerts:
          - exp_labels: {severity: critical, source: kubernetes, kube_cluster: prod}
            exp_annotations:
              summary: No exporter reports a cluster any more.
              description: The kubernetes cluster prod was read within the last day, and now no exporter reports it.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacksourceabsent
      - {eval_time: 30m, alertname: PvestackExporterAbsent}

  - name: a source is down once both replicas have lost it, and its parts add nothing
    input_series:
      - {series: 'pvestack_source_up{source="proxmox", pve_cluster="lab", part="status", instance="a"}', values: 0x30}
      - {series: 'pvestack_source_up{source="proxmox", pve_cluster="lab", part="status", instance="b"}', values: 1x9 0x20}
      - {series: 'pvestack_source_up{source="proxmox", pve_cluster="lab", part="ha", instance="a"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackSourceDown}
      - eval_time: 15m
        alertname: PvestackSourceDown
        exp_alerts:
          - exp_labels: {severity: critical, source: proxmox, pve_cluster: lab}
            exp_annotations:
              summary: A cluster cannot be read.
              description: No exporter can read the proxmox cluster lab.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacksourcedown
      - {eval_time: 30m, alertname: PvestackSourcePartDown}

  - name: one part is down
    input_series:
      - {series: 'pvestack_source_up{source="kubernetes", kube_cluster="prod", part="nodes"}', values: 1x20}
      - {series: 'pvestack_source_up{source="kubernetes", kube_cluster="prod", part="pods"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackSourcePartDown}
      - eval_time: 15m
        alertname: PvestackSourcePartDown
        exp_alerts:
          - exp_labels: {severity: warning, source: kubernetes, kube_cluster: prod, part: pods}
            exp_annotations:
              summary: Part of a cluster cannot be read.
              description: No exporter can read the part pods of the kubernetes cluster prod, so the alerts that need it are blind.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacksourcepartdown
      - {eval_time: 15m, alertname: PvestackSourceDown}

  - name: one replica refuses its config
    input_series:
      - {series: 'pvestack_config_last_reload_successful{instance="a"}', values: 1x30}
      - {series: 'pvestack_config_last_reload_successful{instance="b"}', values: 1x4 0x25}
    alert_rule_test:
      - {eval_time: 19m, alertname: PvestackConfigReloadFailed}
      - eval_time: 20m
        alertname: PvestackConfigReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An exporter refused its new config.
              description: An exporter still runs on its previous config, and will not start again with the present one.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackconfigreloadfailed
