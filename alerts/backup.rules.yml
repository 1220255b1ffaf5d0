# Whether backups work. Needs recording.rules.yml, and an exporter that reads the Proxmox API.
#
# These have no pve_host, so a migration does not start them anew. They keep firing while a new exporter reads the logs.
groups:
  - name: pvestack-backup
    rules:
      - alert: PvestackBackupFailed
        expr: |
          group by (pve_cluster, vmid, name, pool, tags) (
            guest:pvestack_guest_info:last_seen
            unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          )
          and on (pve_cluster, vmid) max by (pve_cluster, vmid) (pvestack_guest_backup_last_run_success) == 0
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
          # Each storage is a finding of its own, and all must be accepted.
          unless on (pve_cluster, vmid) (
            pvestack_accepted_finding{check="backup_failed"}
            unless on (pve_cluster, vmid) (
              pvestack_guest_backup_storage_last_run_success == 0
              unless on (pve_cluster, vmid, storage) pvestack_accepted_finding{check="backup_failed"}
            )
          )
          unless on () setting:pvestack_alert_off{alert="PvestackBackupFailed"}
        for: 15m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: A guest's last backup failed.
          description: >-
            {{- $guest := printf "{pve_cluster=%q, vmid=%q}" $labels.pve_cluster $labels.vmid }}
            {{- $failed := printf "(max by (storage) (pvestack_guest_backup_storage_last_run_success%s) == 0)" $guest -}}
            The last backup of guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }}
            {{- range $i, $s := query $failed | sortByLabel "storage" }}{{ with $s.Labels.storage }}{{ if $i }} and{{ end }}
            to {{ . }}{{ end }}{{ end }} failed.
            {{- $good := printf "max by (storage) (pvestack_guest_backup_storage_last_success_timestamp_seconds%s)" $guest }}
            {{- with printf "min(%s and %s)" $good $failed | query }}
            The last good one there is from {{ (. | first | value | toTime).Format "2006-01-02 15:04 MST" }}.
            {{- else }} No good one is known there.{{ end }}
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupfailed'

      # A backup that failed is overdue too, and has the alert above.
      - alert: PvestackBackupOverdue
        expr: |
          group by (pve_cluster, vmid, name, pool, tags) (
            guest:pvestack_guest_info:last_seen
            unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          )
          and on (pve_cluster, vmid) (
            pvestack_guest_backup_storage_overdue == 1
            unless on (pve_cluster, vmid, storage) pvestack_guest_backup_storage_last_run_success == 0
            unless on (pve_cluster, vmid, storage) pvestack_accepted_finding{check="backup_overdue"}
          )
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
          unless on () setting:pvestack_alert_off{alert="PvestackBackupOverdue"}
        for: 15m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: A scheduled backup has not run.
          description: >-
            {{- $guest := printf "{pve_cluster=%q, vmid=%q}" $labels.pve_cluster $labels.vmid }}
            {{- $late := printf "max by (storage) (pvestack_guest_backup_storage_overdue%s) == 1" $guest -}}
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} missed its backup
            {{- range $i, $s := query $late | sortByLabel "storage" }}{{ with $s.Labels.storage }}{{ if $i }} and{{ end }}
            to {{ . }}{{ end }}{{ end }}
            {{- with printf "min(pvestack_guest_backup_due_timestamp_seconds%s)" $guest | query }}
            of {{ (. | first | value | toTime).Format "2006-01-02 15:04 MST" }}{{ end }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupoverdue'

      # A new exporter needs some minutes to read the logs.
      - alert: PvestackBackupResultUnknown
        expr: |
          group by (pve_cluster, vmid, name, pool, tags) (
            guest:pvestack_guest_info:last_seen
            unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="backup_result_unknown"}
          )
          and on (pve_cluster, vmid) pvestack_guest_backup_history_incomplete
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
          unless on () setting:pvestack_alert_off{alert="PvestackBackupResultUnknown"}
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: It is not known whether a guest's backups work.
          description: >-
            Whether the backups of guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} work
            is not known, since the logs of their tasks are unread or deleted.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupresultunknown'

      # It needs a backup server as a source, or --collector.backup_files.
      - alert: PvestackBackupMissing
        expr: |
          max by (pve_cluster, vmid, storage) (pvestack_guest_backup_missing)
          * on (pve_cluster, vmid) group_left (name, pool, tags)
          group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen)
          == 1
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
          unless on (pve_cluster, vmid, storage) pvestack_accepted_finding{check="backup_missing"}
          unless on () setting:pvestack_alert_off{alert="PvestackBackupMissing"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A guest's last good backup is gone.
          description: >-
            The last good backup of guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }}
            is not on storage {{ $labels.storage }}, and no newer one is.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupmissing'

      - alert: PvestackBackupVerificationFailed
        expr: |
          max by (pve_cluster, vmid, storage) (pvestack_guest_backup_newest_verification_failed)
          * on (pve_cluster, vmid) group_left (name, pool, tags)
          group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen)
          == 1
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
          unless on (pve_cluster, vmid, storage) pvestack_accepted_finding{check="backup_verification_failed"}
          unless on () setting:pvestack_alert_off{alert="PvestackBackupVerificationFailed"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A guest's newest backup is damaged.
          description: >-
            The newest backup of guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }}
            on storage {{ $labels.storage }} has failed its verification.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupverificationfailed'

      - alert: PvestackBackupOnOwnHostOnly
        expr: |
          group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) pvestack_guest_backup_on_own_host_only
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="backup_on_own_host"}
          unless on () setting:pvestack_alert_off{alert="PvestackBackupOnOwnHostOnly"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A guest's backups are all on its own host.
          description: >-
            All backups of guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }}
            are on the host that it runs on, and would be lost with it.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackuponownhostonly'

      - alert: PvestackBackupNamespaceShared
        expr: |
          group by (pve_cluster, storage, datastore, backup_namespace) (pvestack_storage_backup_namespace_shared)
          unless on (pve_cluster, storage) pvestack_accepted_finding{check="backup_namespace_shared"}
          unless on () setting:pvestack_alert_off{alert="PvestackBackupNamespaceShared"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Two clusters back up to one namespace.
          description: >-
            Storage {{ $labels.storage }} of {{ $labels.pve_cluster }} writes to the same namespace of datastore {{ $labels.datastore }} as
            another cluster, so guests with the same VMID prune each other's backups.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackupnamespaceshared'

      # A locked guest cannot migrate, so this one can have a pve_host.
      - alert: PvestackBackupLockStale
        expr: |
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) pvestack_guest_lock{lock="backup"}
          and on (pve_cluster, pve_host) max by (pve_cluster, pve_host) (pvestack_host_backup_tasks_running) == 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="backup_lock_stale"}
          unless on () setting:pvestack_alert_off{alert="PvestackBackupLockStale"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A backup has left its lock on a guest.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} is locked for a backup, but none runs there.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackbackuplockstale'
