# The health of hosts and their disks, and file systems in VMs. Needs recording.rules.yml.
groups:
  - name: pvestack-system
    rules:
      - alert: PvestackHostZFSPoolDegraded
        expr: group by (pve_cluster, pve_host, zpool, state) (pvestack_host_zfs_pool_state{state!="online"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A ZFS pool has lost a device.
          description: >-
            ZFS pool {{ $labels.zpool }} on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is {{ $labels.state }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostzfspooldegraded

      - alert: PvestackHostZFSErrors
        expr: |
          group by (pve_cluster, pve_host, zpool) (pvestack_host_zfs_pool_devices_with_errors > 0 or pvestack_host_zfs_pool_data_errors > 0)
          unless on (pve_cluster, pve_host, zpool) pvestack_host_zfs_pool_state{state!="online"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A ZFS pool has had errors.
          description: >-
            ZFS pool {{ $labels.zpool }} on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is online, but has had
            errors on a device or in its data.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostzfserrors

      - alert: PvestackHostThinPoolMetadataFull
        expr: max by (pve_cluster, pve_host, thin_pool) (pvestack_host_thin_pool_metadata_usage_ratio) >= 0.8
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A thin pool's metadata is almost full.
          description: >-
            The metadata of thin pool {{ $labels.thin_pool }} on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is
            {{ $value | humanizePercentage }} full. When it runs out, writes fail.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostthinpoolmetadatafull

      # Proxmox renews its own certificates with 14 days left, and ACME's with 30. All hosts share the CA's.
      - alert: PvestackHostCertificateExpiring
        expr: |
          (
            max by (pve_cluster, pve_host, file) (pvestack_host_certificate_expiry_timestamp_seconds{file!="pve-root-ca.pem"})
            or
            max by (pve_cluster, file) (pvestack_host_certificate_expiry_timestamp_seconds{file="pve-root-ca.pem"})
          ) - time() < 10 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A Proxmox certificate is about to expire.
          description: >-
            Certificate {{ $labels.file }} of {{ with $labels.pve_host }}host {{ . }} of {{ end }}{{ $labels.pve_cluster }}
            {{ if gt $value 0.0 }}expires in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostcertificateexpiring

      - alert: PvestackHostServiceDown
        expr: |
          max by (pve_cluster, pve_host, service) (pvestack_host_service_running) == 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A service that a host needs does not run.
          description: >-
            Service {{ $labels.service }} does not run on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostservicedown

      # If one replica agrees with the host, it is the other's clock that is wrong.
      - alert: PvestackHostClockOffset
        expr: group by (pve_cluster, pve_host) (min by (pve_cluster, pve_host) (abs(pvestack_host_clock_offset_seconds)) > 5)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A host's clock differs from the exporter's.
          description: >-
            The clock of host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is more than 5 s from the exporter's.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostclockoffset

      - alert: PvestackHostRebootRequired
        expr: min by (pve_cluster, pve_host) (pvestack_host_reboot_required) == 1
        for: 1d
        labels:
          severity: info
        annotations:
          summary: A host has a newer kernel than it runs.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} has had a newer kernel than it runs for a day.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostrebootrequired

      # The next two need --collector.disk.
      - alert: PvestackHostDiskFailing
        expr: min by (pve_cluster, pve_host, device) (pvestack_host_disk_healthy) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A disk fails its SMART check.
          description: >-
            Disk {{ $labels.device }} of host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} fails its SMART check.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostdiskfailing

      - alert: PvestackHostDiskWorn
        expr: min by (pve_cluster, pve_host, device) (pvestack_host_disk_life_left_ratio) <= 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An SSD is nearly worn out.
          description: >-
            Disk {{ $labels.device }} of host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} has
            {{ $value | humanizePercentage }} of its rated life left.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackhostdiskworn

      # It needs --collector.agent. The mount point is left out, since the guest chooses it: it could raise any number of
      # alerts, with any text in them.
      - alert: PvestackGuestFilesystemAlmostFull
        expr: |
          max by (pve_cluster, vmid) (pvestack_guest_filesystem_usage_bytes / pvestack_guest_filesystem_capacity_bytes)
          * on (pve_cluster, vmid) group_left (name, pve_host, pool, tags)
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          >= 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A file system in a VM is almost full.
          description: >-
            A file system in VM {{ $labels.vmid }} ({{ $labels.name }}) on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/health.md#pvestackguestfilesystemalmostfull
