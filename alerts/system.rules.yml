# The health of hosts and their disks, and file systems in VMs. Needs recording.rules.yml.
groups:
  - name: pvestack-system
    rules:
      - alert: PvestackHostZFSPoolDegraded
        expr: |
          group by (pve_cluster, pve_host, zpool, state) (pvestack_host_zfs_pool_state{state!="online"})
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="zfs_pool_degraded"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostZFSPoolDegraded"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A ZFS pool has lost a device.
          description: >-
            ZFS pool {{ $labels.zpool }} on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is {{ $labels.state }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostzfspooldegraded'

      - alert: PvestackHostZFSErrors
        expr: |
          group by (pve_cluster, pve_host, zpool) (pvestack_host_zfs_pool_devices_with_errors > 0 or pvestack_host_zfs_pool_data_errors > 0)
          unless on (pve_cluster, pve_host, zpool) pvestack_host_zfs_pool_state{state!="online"}
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="zfs_errors"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostZFSErrors"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A ZFS pool has had errors.
          description: >-
            ZFS pool {{ $labels.zpool }} on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is online, but has had
            errors on a device or in its data.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostzfserrors'

      - alert: PvestackHostZFSDeviceAbnormal
        expr: |
          group by (pve_cluster, pve_host, zpool) (pvestack_host_zfs_pool_abnormal_devices > 0)
          unless on (pve_cluster, pve_host, zpool) pvestack_host_zfs_pool_state{state!="online"}
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="zfs_device_abnormal"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostZFSDeviceAbnormal"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A device of an online ZFS pool is out of service.
          description: >-
            ZFS pool {{ $labels.zpool }} on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is online, but a device or a spare
            is not in its normal state.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostzfsdeviceabnormal'

      - alert: PvestackHostThinPoolMetadataFull
        expr: |
          max by (pve_cluster, pve_host, thin_pool) (pvestack_host_thin_pool_metadata_usage_ratio)
          >= scalar(current:pvestack_threshold{name="thin_pool_metadata_ratio"})
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="thin_pool_metadata_full"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostThinPoolMetadataFull"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A thin pool's metadata is almost full.
          description: >-
            The metadata of thin pool {{ $labels.thin_pool }} on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is
            {{ $value | humanizePercentage }} full. When it runs out, writes fail.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostthinpoolmetadatafull'

      # Proxmox renews its own certificates with 14 days left, and ACME's with 30. All hosts share the CA's.
      - alert: PvestackHostCertificateExpiring
        expr: |
          (
            max by (pve_cluster, pve_host, file) (pvestack_host_certificate_expiry_timestamp_seconds{file!="pve-root-ca.pem"})
            or
            max by (pve_cluster, file) (pvestack_host_certificate_expiry_timestamp_seconds{file="pve-root-ca.pem"})
          ) - time() < 86400 * scalar(current:pvestack_threshold{name="certificate_days"})
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="certificate_expiring"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostCertificateExpiring"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A Proxmox certificate is about to expire.
          description: >-
            Certificate {{ $labels.file }} of {{ with $labels.pve_host }}host {{ . }} of {{ end }}{{ $labels.pve_cluster }}
            {{ if gt $value 0.0 }}expires in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostcertificateexpiring'

      - alert: PvestackHostServiceDown
        expr: |
          max by (pve_cluster, pve_host, service) (pvestack_host_service_running) == 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="service_down"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostServiceDown"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A service that a host needs does not run.
          description: >-
            Service {{ $labels.service }} does not run on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostservicedown'

      # If one replica agrees with the host, it is the other's clock that is wrong.
      - alert: PvestackHostClockOffset
        expr: |
          group by (pve_cluster, pve_host) (
            min by (pve_cluster, pve_host) (abs(pvestack_host_clock_offset_seconds))
            > scalar(current:pvestack_threshold{name="clock_offset_seconds"})
          )
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="clock_offset"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostClockOffset"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A host's clock differs from the exporter's.
          description: >-
            The clock of host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is more than
            {{ range query `current:pvestack_threshold{name="clock_offset_seconds"}` }}{{ .Value }}{{ end }} s from the exporter's.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostclockoffset'

      - alert: PvestackHostRebootRequired
        expr: |
          min by (pve_cluster, pve_host) (pvestack_host_reboot_required) == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="reboot_required"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostRebootRequired"}
        for: 1d
        labels:
          severity: info
        annotations:
          summary: A host needs a reboot to run its newest kernel.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} has had a newer kernel than it runs for a day.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostrebootrequired'

      # The next two need --collector.disk.
      - alert: PvestackHostDiskFailing
        expr: |
          min by (pve_cluster, pve_host, device) (pvestack_host_disk_healthy) == 0
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="disk_failing"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostDiskFailing"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A disk fails its SMART check.
          description: >-
            Disk {{ $labels.device }} of host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} fails its SMART check.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostdiskfailing'

      - alert: PvestackHostDiskWorn
        expr: |
          min by (pve_cluster, pve_host, device) (pvestack_host_disk_life_left_ratio)
          <= scalar(current:pvestack_threshold{name="disk_life_left_ratio"})
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="disk_worn"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostDiskWorn"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An SSD is nearly worn out.
          description: >-
            Disk {{ $labels.device }} of host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} has
            {{ $value | humanizePercentage }} of its rated life left.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostdiskworn'

      # It needs --collector.agent. The mount point is left out, since the guest chooses it: it could raise any number of
      # alerts, with any text in them.
      - alert: PvestackGuestFilesystemAlmostFull
        expr: |
          max by (pve_cluster, vmid) (
            pvestack_guest_filesystem_usage_bytes / pvestack_guest_filesystem_capacity_bytes
            # A small boot partition, such as Flatcar's, is full by design.
            unless pvestack_guest_filesystem_capacity_bytes{mountpoint=~"/boot|/boot/efi|/efi"} <= 134217728
          )
          * on (pve_cluster, vmid) group_left (name, pve_host, pool, tags)
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          >= scalar(current:pvestack_threshold{name="guest_filesystem_ratio"})
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="guest_filesystem_full"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestFilesystemAlmostFull"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A file system in a VM is almost full.
          description: >-
            A file system in VM {{ $labels.vmid }} ({{ $labels.name }}) on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguestfilesystemalmostfull'
