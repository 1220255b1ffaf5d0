rule_files: [../recording.rules.yml, ../exporter.rules.yml, ../system.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-exporter, pvestack-system]

tests:
  - name: a misspelt threshold and a percentage are told, and sound ones are not
    input_series:
      - {series: 'setting:pvestack_threshold{name="storage_warning"}', values: 0.9x5}
      - {series: 'setting:pvestack_threshold{name="host_memory_ratio"}', values: 95x5}
      - {series: 'setting:pvestack_threshold{name="guest_disk_ratio"}', values: 0.95x5}
      - {series: 'setting:pvestack_threshold{name="certificate_days"}', values: 30x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackThresholdInvalid}
      - eval_time: 5m
        alertname: PvestackThresholdInvalid
        exp_alerts:
          - exp_labels: {severity: warning, name: storage_warning}
            exp_annotations:
              summary: A threshold of your own has a wrong name or value.
              description: The threshold storage_warning does not exist, or is a ratio above 1. A ratio of 90% is written 0.9.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackthresholdinvalid
          - exp_labels: {severity: warning, name: host_memory_ratio}
            exp_annotations:
              summary: A threshold of your own has a wrong name or value.
              description: The threshold host_memory_ratio does not exist, or is a ratio above 1. A ratio of 90% is written 0.9.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackthresholdinvalid

  - name: your own threshold and runbooks take the place of the defaults
    input_series:
      - {series: 'pvestack_host_clock_offset_seconds{pve_cluster="lab", pve_host="pve1"}', values: 3x30}
      - {series: 'setting:pvestack_threshold{name="clock_offset_seconds"}', values: 2x30}
      - {series: 'setting:pvestack_runbooks{url="https://wiki.example/pve"}', values: 1x30}
      - {series: 'pvestack_config_last_reload_success_timestamp_seconds{instance="pve1:10221"}', values: 1x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: PvestackHostClockOffset
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host's clock differs from the exporter's.
              description: The clock of host pve1 of lab is more than 2 s from the exporter's.
              runbook_url: https://wiki.example/pve#pvestackhostclockoffset

  - name: the runbooks are those of an exporter that is up, and has an address
    input_series:
      - {series: 'pvestack_host_clock_offset_seconds{pve_cluster="lab", pve_host="pve1"}', values: 8x30}
      - {series: 'pvestack_config_last_reload_success_timestamp_seconds{instance="named"}', values: 1x30}
      - {series: 'pvestack_config_last_reload_success_timestamp_seconds{instance="pve1:10221"}', values: 2x9 stale}
      - {series: 'pvestack_config_last_reload_success_timestamp_seconds{instance="pve2:10221"}', values: 3x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: PvestackHostClockOffset
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host's clock differs from the exporter's.
              description: The clock of host pve1 of lab is more than 5 s from the exporter's.
              runbook_url: http://pve2:10221/runbooks#pvestackhostclockoffset
