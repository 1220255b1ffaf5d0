rule_files: [../recording.rules.yml, ../pbs.rules.yml, ../exporter.rules.yml, ../proxmox.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-pbs, pvestack-exporter, pvestack-proxmox]

tests:
  - name: one server is down, and of another only the jobs
    input_series:
      - {series: 'pvestack_source_up{source="pbs", pbs_server="pbs1", part="status"}', values: 0x30}
      - {series: 'pvestack_source_up{source="pbs", pbs_server="pbs1", part="jobs"}', values: 0x30}
      - {series: 'pvestack_source_up{source="pbs", pbs_server="pbs2", part="status"}', values: 1x30}
      - {series: 'pvestack_source_up{source="pbs", pbs_server="pbs2", part="jobs"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackBackupServerDown}
      - eval_time: 30m
        alertname: PvestackBackupServerDown
        exp_alerts:
          - exp_labels: {severity: warning, pbs_server: pbs1}
            exp_annotations:
              summary: A backup server cannot be read.
              description: No exporter can read the backup server pbs1.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupserverdown
      - {eval_time: 30m, alertname: PvestackSourceDown}
      - eval_time: 30m
        alertname: PvestackSourcePartDown
        exp_alerts:
          - exp_labels: {severity: warning, source: pbs, pbs_server: pbs2, part: jobs}
            exp_annotations:
              summary: Part of a cluster cannot be read.
              description: No exporter can read the part jobs of the backup server pbs2, so the alerts that need it are blind.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacksourcepartdown

  - name: the token may not see sync jobs or tapes
    input_series:
      - {series: 'pvestack_pbs_privilege_missing{pbs_server="pbs1", path="/remote", privilege="Remote.Audit"}', values: 1x15}
      - {series: 'pvestack_pbs_privilege_missing{pbs_server="pbs1", path="/tape", privilege="Tape.Audit"}', values: 1x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackBackupServerTokenLimited}
      - eval_time: 15m
        alertname: PvestackBackupServerTokenLimited
        exp_alerts:
          - exp_labels: {severity: warning, pbs_server: pbs1, path: /remote, privilege: Remote.Audit}
            exp_annotations:
              summary: The exporter's token for a backup server lacks a privilege.
              description: The exporter's token for pbs1 lacks Remote.Audit on /remote, so the server hides datastores or jobs from it.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupservertokenlimited

  - name: a job is told once, and not where its datastore or a damaged backup explains it
    input_series:
      - {series: 'pvestack_pbs_job_last_run_success{pbs_server="pbs1", datastore="main", type="prune", id="p"}', values: 0x15}
      - {series: 'pvestack_pbs_job_overdue{pbs_server="pbs1", datastore="main", type="prune", id="p"}', values: 1x15}
      - {series: 'pvestack_pbs_job_overdue{pbs_server="pbs1", datastore="main", type="gc", id="main"}', values: 1x15}
      - {series: 'pvestack_pbs_job_last_run_success{pbs_server="pbs1", datastore="main", type="verify", id="v"}', values: 0x15}
      - {series: 'pvestack_storage_backup_server_info{pve_cluster="lab", storage="pbs", pbs_server="pbs1", datastore="main"}', values: 1x60}
      - {series: 'pvestack_guest_backup_newest_verification_failed{pve_cluster="lab", vmid="200", storage="pbs"}', values: 1x15}
      - {series: 'pvestack_pbs_job_last_run_success{pbs_server="pbs1", datastore="usb", type="sync", id="s"}', values: 0x15}
      - {series: 'pvestack_pbs_datastore_active{pbs_server="pbs1", datastore="usb"}', values: 0x15}
      - {series: 'pvestack_pbs_datastore_removable{pbs_server="pbs1", datastore="usb"}', values: 1x15}
      - {series: 'pvestack_pbs_datastore_active{pbs_server="pbs1", datastore="old"}', values: 0x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackBackupServerJobFailed}
      - {eval_time: 14m, alertname: PvestackBackupServerJobOverdue}
      - {eval_time: 14m, alertname: PvestackDatastoreOffline}
      - eval_time: 15m
        alertname: PvestackBackupServerJobFailed
        exp_alerts:
          - exp_labels: {severity: warning, pbs_server: pbs1, datastore: main, type: prune, id: p}
            exp_annotations:
              summary: A job of a backup server has failed.
              description: The prune job p of datastore main on pbs1 has failed.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupserverjobfailed
      - eval_time: 15m
        alertname: PvestackBackupServerJobOverdue
        exp_alerts:
          - exp_labels: {severity: warning, pbs_server: pbs1, datastore: main, type: gc, id: main}
            exp_annotations:
              summary: A job of a backup server has not run.
              description: The gc job main of datastore main on pbs1 is overdue.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackbackupserverjoboverdue
      - eval_time: 15m
        alertname: PvestackDatastoreOffline
        exp_alerts:
          - exp_labels: {severity: warning, pbs_server: pbs1, datastore: old}
            exp_annotations:
              summary: A datastore cannot be used.
              description: Datastore old on pbs1 is offline, so backups to it fail.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackdatastoreoffline

  - name: a datastore that fills up speaks for its storage
    input_series:
      - {series: 'pvestack_pbs_datastore_usage_bytes{pbs_server="pbs1", datastore="main"}', values: 96x60}
      - {series: 'pvestack_pbs_datastore_available_bytes{pbs_server="pbs1", datastore="main"}', values: 4x60}
      - {series: 'pvestack_pbs_datastore_usage_bytes{pbs_server="pbs1", datastore="fast"}', values: 50x60}
      - {series: 'pvestack_pbs_datastore_available_bytes{pbs_server="pbs1", datastore="fast"}', values: 50x60}
      - {series: 'pvestack_pbs_datastore_usage_bytes{pbs_server="pbs1", datastore="slow"}', values: 50x60}
      - {series: 'pvestack_pbs_datastore_available_bytes{pbs_server="pbs1", datastore="slow"}', values: 50x60}
      - {series: 'pvestack_pbs_datastore_full_timestamp_seconds{pbs_server="pbs1", datastore="fast"}', values: 864000x60}
      - {series: 'pvestack_pbs_datastore_full_timestamp_seconds{pbs_server="pbs1", datastore="slow"}', values: 1728000x60}
      - {series: 'pvestack_storage_backup_server_info{pve_cluster="lab", storage="pbs", pbs_server="pbs1", datastore="main"}', values: 1x60}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="pbs"}', values: 96x60}
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve1", storage="pbs"}', values: 100x60}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackDatastoreAlmostFull}
      - eval_time: 5m
        alertname: PvestackDatastoreAlmostFull
        exp_alerts:
          - exp_labels: {severity: critical, pbs_server: pbs1, datastore: main}
            exp_annotations:
              summary: A datastore is almost full.
              description: Datastore main on pbs1 is 96% full.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackdatastorealmostfull
      - {eval_time: 59m, alertname: PvestackDatastoreFillingUp}
      - eval_time: 1h
        alertname: PvestackDatastoreFillingUp
        exp_alerts:
          - exp_labels: {severity: warning, pbs_server: pbs1, datastore: main}
            exp_annotations:
              summary: A datastore is low on space, or soon will be.
              description: Datastore main on pbs1 is 96% full.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackdatastorefillingup
          - exp_labels: {severity: warning, pbs_server: pbs1, datastore: fast}
            exp_annotations:
              summary: A datastore is low on space, or soon will be.
              description: Datastore fast on pbs1 is 50% full. The server expects it to fill up on 1970-01-11.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackdatastorefillingup
      - {eval_time: 1h, alertname: PvestackStorageAlmostFull}
      - {eval_time: 1h, alertname: PvestackStorageLowOnSpace}
