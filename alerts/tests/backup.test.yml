rule_files: [../recording.rules.yml, ../backup.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-backup]

tests:
  - name: a backup fails, which makes it overdue too, and works again
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false", pool="prod", tags="sql"}', values: 1x70}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200", instance="a"}', values: 1x4 0x34 1x30}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200", instance="b"}', values: 1x4 0x34 1x30}
      - {series: 'pvestack_guest_backup_storage_overdue{pve_cluster="lab", vmid="200", storage="pbs"}', values: 0x4 1x34 0x30}
      - {series: 'pvestack_guest_backup_storage_last_success_timestamp_seconds{pve_cluster="lab", vmid="200", storage="pbs"}', values: 1798164000x70}
      - {series: 'pvestack_guest_backup_storage_last_run_success{pve_cluster="lab", vmid="200", storage="pbs"}', values: 1x4 0x34 1x30}
      - {series: 'pvestack_guest_backup_storage_last_run_success{pve_cluster="lab", vmid="200", storage="nas"}', values: 1x70}
      - series: 'pvestack_guest_backup_storage_last_success_timestamp_seconds{pve_cluster="lab", vmid="200", storage="nas"}'
        values: 1798768800x70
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
              description: The last backup of guest db (200) of lab to pbs failed. The last good one there is from 2026-12-25 02:00 UTC.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupfailed
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 201, name: dns}
            exp_annotations:
              summary: A guest's last backup failed.
              description: The last backup of guest dns (201) of lab failed. No good one is known there.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupfailed
      - {eval_time: 30m, alertname: PvestackBackupOverdue}
      - {eval_time: 56m, alertname: PvestackBackupFailed}

  - name: a job does not run, and a replica that has just started cannot tell
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_storage_overdue{pve_cluster="lab", vmid="200", storage="pbs", instance="a"}', values: 0x4 1x25}
      - {series: 'pvestack_guest_backup_storage_overdue{pve_cluster="lab", vmid="200", storage="pbs", instance="b"}', values: 0x30}
      - {series: 'pvestack_guest_backup_due_timestamp_seconds{pve_cluster="lab", vmid="200"}', values: 1798164000x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="dns", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_storage_overdue{pve_cluster="lab", vmid="201", storage="pbs"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 19m, alertname: PvestackBackupOverdue}
      - eval_time: 20m
        alertname: PvestackBackupOverdue
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db}
            exp_annotations:
              summary: A scheduled backup has not run.
              description: Guest db (200) of lab missed its backup to pbs of 2026-12-25 02:00 UTC.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupoverdue

  - name: the no-backup tag and maintenance silence both
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="ci1", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_expected{pve_cluster="lab", vmid="200"}', values: 0x30}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200"}', values: 0x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="ci2", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_expected{pve_cluster="lab", vmid="201"}', values: 0x30}
      - {series: 'pvestack_guest_backup_storage_overdue{pve_cluster="lab", vmid="201", storage="pbs"}', values: 1x30}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 1x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="202", name="db", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="202"}', values: 0x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="203", name="dns", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_storage_overdue{pve_cluster="lab", vmid="203", storage="pbs"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: PvestackBackupFailed}
      - {eval_time: 30m, alertname: PvestackBackupOverdue}

  - name: a backup's lock is stale only where no backup runs
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="201", name="dns", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_lock{pve_cluster="lab", vmid="200", lock="backup"}', values: 1x30}
      - {series: 'pvestack_guest_lock{pve_cluster="lab", vmid="201", lock="backup"}', values: 1x30}
      - {series: 'pvestack_host_backup_tasks_running{pve_cluster="lab", pve_host="pve1"}', values: 0x30}
      - {series: 'pvestack_host_backup_tasks_running{pve_cluster="lab", pve_host="pve2"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackBackupLockStale}
      - eval_time: 30m
        alertname: PvestackBackupLockStale
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db}
            exp_annotations:
              summary: A backup has left its lock on a guest.
              description: Guest db (200) on host pve1 of lab is locked for a backup, but none runs there.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackuplockstale

  - name: one job fails, and the other does not run
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x15}
      - {series: 'pvestack_guest_backup_storage_last_run_success{pve_cluster="lab", vmid="200", storage="nas"}', values: 0x15}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200"}', values: 0x15}
      - {series: 'pvestack_guest_backup_storage_overdue{pve_cluster="lab", vmid="200", storage="pbs"}', values: 1x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: PvestackBackupOverdue
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db}
            exp_annotations:
              summary: A scheduled backup has not run.
              description: Guest db (200) of lab missed its backup to pbs.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupoverdue

  - name: the logs of a guest's backups stay unread
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x120}
      - {series: 'pvestack_guest_backup_history_incomplete{pve_cluster="lab", vmid="200"}', values: 1x120}
    alert_rule_test:
      - {eval_time: 119m, alertname: PvestackBackupResultUnknown}
      - eval_time: 2h
        alertname: PvestackBackupResultUnknown
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db}
            exp_annotations:
              summary: It is not known whether a guest's backups work.
              description: >-
                Whether the backups of guest db (200) of lab work is not known, since the logs of their tasks are unread or
                deleted.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupresultunknown

  - name: a backup is gone from one storage, and damaged on another
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_backup_missing{pve_cluster="lab", vmid="200", storage="nas"}', values: 1x30}
      - {series: 'pvestack_guest_backup_missing{pve_cluster="lab", vmid="200", storage="pbs"}', values: 0x30}
      - {series: 'pvestack_guest_backup_newest_verification_failed{pve_cluster="lab", vmid="200", storage="pbs"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackBackupVerificationFailed}
      - eval_time: 15m
        alertname: PvestackBackupVerificationFailed
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db, storage: pbs}
            exp_annotations:
              summary: A guest's newest backup is damaged.
              description: The newest backup of guest db (200) of lab on storage pbs has failed its verification.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupverificationfailed
      - {eval_time: 29m, alertname: PvestackBackupMissing}
      - eval_time: 30m
        alertname: PvestackBackupMissing
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db, storage: nas}
            exp_annotations:
              summary: A guest's last good backup is gone.
              description: The last good backup of guest db (200) of lab is not on storage nas, and no newer one is.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupmissing

  - name: backups are in the wrong place
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x60}
      - {series: 'pvestack_guest_backup_on_own_host_only{pve_cluster="lab", vmid="200"}', values: 1x60}
      - {series: 'pvestack_storage_backup_namespace_shared{pve_cluster="lab", storage="pbs", datastore="main"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackBackupNamespaceShared}
      - eval_time: 15m
        alertname: PvestackBackupNamespaceShared
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, storage: pbs, datastore: main}
            exp_annotations:
              summary: Two clusters back up to one namespace.
              description: >-
                Storage pbs of lab writes to the same namespace of datastore main as another cluster, so guests with the same VMID
                prune each other's backups.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupnamespaceshared
      - {eval_time: 59m, alertname: PvestackBackupOnOwnHostOnly}
      - eval_time: 1h
        alertname: PvestackBackupOnOwnHostOnly
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db}
            exp_annotations:
              summary: A guest's backups are all on its own host.
              description: All backups of guest db (200) of lab are on the host that it runs on, and would be lost with it.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackuponownhostonly

  - name: a failure on one storage is accepted, and then the other fails too
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x40}
      - {series: 'pvestack_guest_backup_last_run_success{pve_cluster="lab", vmid="200"}', values: 0x40}
      - {series: 'pvestack_guest_backup_storage_last_run_success{pve_cluster="lab", vmid="200", storage="nas"}', values: 0x40}
      - {series: 'pvestack_guest_backup_storage_last_run_success{pve_cluster="lab", vmid="200", storage="pbs"}', values: 1x19 0x20}
      - {series: 'pvestack_accepted_finding{check="backup_failed", pve_cluster="lab", vmid="200", storage="nas"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 34m, alertname: PvestackBackupFailed}
      - eval_time: 35m
        alertname: PvestackBackupFailed
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, vmid: 200, name: db}
            exp_annotations:
              summary: A guest's last backup failed.
              description: The last backup of guest db (200) of lab to nas and to pbs failed. No good one is known there.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupfailed
