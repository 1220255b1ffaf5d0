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
        for: 15m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: A guest's last backup failed.
          description: >-
            The last backup of guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} failed.
            {{- with printf "max(pvestack_guest_backup_last_success_timestamp_seconds{pve_cluster=%q, vmid=%q})" $labels.pve_cluster $labels.vmid | query }}
            The last good one is from {{ (. | first | value | toTime).Format "2006-01-02 15:04 MST" }}.
            {{- else }} No good one is known.{{ end }}
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/backups.md#pvestackbackupfailed

      # A backup that failed is overdue too, and has the alert above.
      - alert: PvestackBackupOverdue
        expr: |
          group by (pve_cluster, vmid, name, pool, tags) (
            guest:pvestack_guest_info:last_seen
            unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          )
          and on (pve_cluster, vmid) pvestack_guest_backup_overdue == 1
          unless on (pve_cluster, vmid) pvestack_guest_backup_last_run_success == 0
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
        for: 15m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: A scheduled backup has not run.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} missed its backup
            {{- with printf "min(pvestack_guest_backup_due_timestamp_seconds{pve_cluster=%q, vmid=%q})" $labels.pve_cluster $labels.vmid | query }}
            of {{ (. | first | value | toTime).Format "2006-01-02 15:04 MST" }}{{ end }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/backups.md#pvestackbackupoverdue
