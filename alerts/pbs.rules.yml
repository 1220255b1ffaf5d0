# Proxmox Backup Server's datastores and jobs. Needs recording.rules.yml, and the server as a source of the exporter.
groups:
  - name: pvestack-pbs
    rules:
      # Guests keep running without it, so this is less urgent than PvestackSourceDown.
      - alert: PvestackBackupServerDown
        expr: |
          max by (pbs_server) (pvestack_source_up{source="pbs", part="status"}) == 0
          unless on (pbs_server) pvestack_accepted_finding{check="source_down"}
          unless on () setting:pvestack_alert_off{alert="PvestackBackupServerDown"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A backup server cannot be read.
          description: >-
            No exporter can read the backup server {{ $labels.pbs_server }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupserverdown'

      # Few servers have tapes.
      - alert: PvestackBackupServerTokenLimited
        expr: |
          group by (pbs_server, path, privilege) (pvestack_pbs_privilege_missing{privilege!="Tape.Audit"})
          unless on (pbs_server) pvestack_accepted_finding{check="pbs_token_limited"}
          unless on () setting:pvestack_alert_off{alert="PvestackBackupServerTokenLimited"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The exporter's token for a backup server lacks a privilege.
          description: >-
            The exporter's token for {{ $labels.pbs_server }} lacks {{ $labels.privilege }} on {{ $labels.path }}, so the server hides
            datastores or jobs from it.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupservertokenlimited'

      - alert: PvestackBackupServerJobFailed
        expr: |
          max by (pbs_server, datastore, type, id) (pvestack_pbs_job_last_run_success) == 0
          unless on (pbs_server, datastore) pvestack_pbs_datastore_active == 0
          # A damaged backup fails the verify job that finds it, and has PvestackBackupVerificationFailed.
          unless on (pbs_server, datastore, type) label_replace(
            pvestack_storage_backup_server_info and on (pve_cluster, storage) pvestack_guest_backup_newest_verification_failed == 1,
            "type", "verify", "", ""
          )
          unless on (pbs_server, datastore, id)
          label_replace(pvestack_accepted_finding{check="pbs_job_failed"}, "id", "$1", "job_id", "(.*)")
          unless on () setting:pvestack_alert_off{alert="PvestackBackupServerJobFailed"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A job of a backup server has failed.
          description: >-
            The {{ $labels.type }} job {{ $labels.id }} of datastore {{ $labels.datastore }} on {{ $labels.pbs_server }} has failed.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupserverjobfailed'

      - alert: PvestackBackupServerJobOverdue
        expr: |
          min by (pbs_server, datastore, type, id) (pvestack_pbs_job_overdue) == 1
          unless on (pbs_server, datastore, type, id) pvestack_pbs_job_last_run_success == 0
          unless on (pbs_server, datastore) pvestack_pbs_datastore_active == 0
          unless on (pbs_server, datastore, id)
          label_replace(pvestack_accepted_finding{check="pbs_job_overdue"}, "id", "$1", "job_id", "(.*)")
          unless on () setting:pvestack_alert_off{alert="PvestackBackupServerJobOverdue"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A job of a backup server has not run.
          description: >-
            The {{ $labels.type }} job {{ $labels.id }} of datastore {{ $labels.datastore }} on {{ $labels.pbs_server }} is overdue.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupserverjoboverdue'

      - alert: PvestackDatastoreOffline
        expr: |
          max by (pbs_server, datastore) (pvestack_pbs_datastore_active) == 0
          unless on (pbs_server, datastore) pvestack_pbs_datastore_removable == 1
          unless on (pbs_server, datastore) pvestack_accepted_finding{check="pbs_datastore_offline"}
          unless on () setting:pvestack_alert_off{alert="PvestackDatastoreOffline"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A datastore cannot be used.
          description: >-
            Datastore {{ $labels.datastore }} on {{ $labels.pbs_server }} is offline, so backups to it fail.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackdatastoreoffline'

      - alert: PvestackDatastoreFillingUp
        expr: |
          (
            datastore:pvestack_pbs_datastore_usage:ratio >= scalar(current:pvestack_threshold{name="storage_warning_ratio"})
            or
            datastore:pvestack_pbs_datastore_usage:ratio
            and on (pbs_server, datastore) pvestack_pbs_datastore_full_timestamp_seconds - time()
            < 86400 * scalar(current:pvestack_threshold{name="datastore_days_left"})
          )
          unless on (pbs_server, datastore) pvestack_accepted_finding{check="pbs_datastore_filling"}
          unless on () setting:pvestack_alert_off{alert="PvestackDatastoreFillingUp"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A datastore is low on space, or soon will be.
          description: >-
            Datastore {{ $labels.datastore }} on {{ $labels.pbs_server }} is {{ $value | humanizePercentage }} full.
            {{- $store := printf "{pbs_server=%q, datastore=%q}" $labels.pbs_server $labels.datastore }}
            {{- with printf "min(pvestack_pbs_datastore_full_timestamp_seconds%s)" $store | query }}
            The server expects it to fill up on {{ (. | first | value | toTime).Format "2006-01-02" }}.{{ end }}
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackdatastorefillingup'

      - alert: PvestackDatastoreAlmostFull
        expr: |
          datastore:pvestack_pbs_datastore_usage:ratio >= scalar(current:pvestack_threshold{name="storage_critical_ratio"})
          unless on (pbs_server, datastore) pvestack_accepted_finding{check="pbs_datastore_filling"}
          unless on () setting:pvestack_alert_off{alert="PvestackDatastoreAlmostFull"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A datastore is almost full.
          description: >-
            Datastore {{ $labels.datastore }} on {{ $labels.pbs_server }} is {{ $value | humanizePercentage }} full.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackdatastorealmostfull'
