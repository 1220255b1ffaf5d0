rule_files: [../recording.rules.yml, ../backup.rules.yml]
group_eval_order: [pvestack-history, pvestack-capacity, pvestack-backup]

tests:
  - name: a backup fails, which makes it overdue too, and works again
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false", pool="prod", tags="sql"}', values: 1x70}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200", instance="a"}', values: 1x4 0x34 1x30}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200", instance="b"}', values: 1x4 0x34 1x30}
      - {series: 'pvestack_guest_backup_overdue{pve_cluster="lab", vmid="200"}', values: 0x4 1x34 0x30}
      - {series: 'pvestack_guest_backup_last_success_timestamp_seconds{pve_cluster="lab", vmid="200"}', values: 1798164000x70}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="dns", template="false"}', values: 1x70}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="201"}', values: 1x4 0x34 1x30}
    alert_rule_test:
      - {eval_time: 19m, alertname: PvestackBackupFailed}
      - eval_time: 20m
        alertname: PvestackBackupFailed
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db, pool: prod, tags: sql}
            exp_annotations:
              summary: A guest's last backup failed.
              description: The last backup of guest db (200) of lab failed. The last good one is from 2026-12-25 02:00 UTC.
              runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/backups.md#pvestackbackupfailed
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 201, name: dns}
            exp_annotations:
              summary: A guest's last backup failed.
              description: The last backup of guest dns (201) of lab failed. No good one is known.
              runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/backups.md#pvestackbackupfailed
      - {eval_time: 30m, alertname: PvestackBackupOverdue}
      - {eval_time: 56m, alertname: PvestackBackupFailed}

  - name: a job does not run, and a replica that has just started cannot tell
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_overdue{pve_cluster="lab", vmid="200", instance="a"}', values: 0x4 1x25}
      - {series: 'pvestack_guest_backup_overdue{pve_cluster="lab", vmid="200", instance="b"}', values: 0x30}
      - {series: 'pvestack_guest_backup_due_timestamp_seconds{pve_cluster="lab", vmid="200"}', values: 1798164000x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="dns", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_overdue{pve_cluster="lab", vmid="201"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 19m, alertname: PvestackBackupOverdue}
      - eval_time: 20m
        alertname: PvestackBackupOverdue
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db}
            exp_annotations:
              summary: A scheduled backup has not run.
              description: Guest db (200) of lab missed its backup of 2026-12-25 02:00 UTC.
              runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/backups.md#pvestackbackupoverdue

  - name: the no-backup tag and maintenance silence both
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="ci1", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_expected{pve_cluster="lab", vmid="200"}', values: 0x30}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200"}', values: 0x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="ci2", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_expected{pve_cluster="lab", vmid="201"}', values: 0x30}
      - {series: 'pvestack_guest_backup_overdue{pve_cluster="lab", vmid="201"}', values: 1x30}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 1x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="202", name="db", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="202"}', values: 0x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="203", name="dns", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_overdue{pve_cluster="lab", vmid="203"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: PvestackBackupFailed}
      - {eval_time: 30m, alertname: PvestackBackupOverdue}
