rule_files: [../recording.rules.yml, ../system.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-system]

tests:
  - name: all is well, or just short of each threshold
    input_series:
      - {series: 'pvestack_host_zfs_pool_state{pve_cluster="lab", pve_host="pve1", zpool="tank", state="online"}', values: 1x120}
      - {series: 'pvestack_host_zfs_pool_devices_with_errors{pve_cluster="lab", pve_host="pve1", zpool="tank"}', values: 0x120}
      - {series: 'pvestack_host_zfs_pool_data_errors{pve_cluster="lab", pve_host="pve1", zpool="tank"}', values: 0x120}
      - {series: 'pvestack_host_thin_pool_metadata_usage_ratio{pve_cluster="lab", pve_host="pve1", thin_pool="pve/data"}', values: 0.79x120}
      - {series: 'pvestack_host_certificate_expiry_timestamp_seconds{pve_cluster="lab", pve_host="pve1", file="pve-ssl.pem"}', values: 950400x120}
      - {series: 'pvestack_host_service_running{pve_cluster="lab", pve_host="pve1", service="pvestatd"}', values: 1x120}
      - {series: 'pvestack_host_clock_offset_seconds{pve_cluster="lab", pve_host="pve1"}', values: -5x120}
      - {series: 'pvestack_host_disk_healthy{pve_cluster="lab", pve_host="pve1", device="/dev/sda"}', values: 1x120}
      - {series: 'pvestack_host_disk_life_left_ratio{pve_cluster="lab", pve_host="pve1", device="/dev/sda"}', values: 0.11x120}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", pool="prod", template="false"}', values: 1x120}
      - {series: 'pvestack_guest_filesystem_usage_bytes{pve_cluster="lab", vmid="200", mountpoint="/"}', values: 89x120}
      - {series: 'pvestack_guest_filesystem_capacity_bytes{pve_cluster="lab", vmid="200", mountpoint="/"}', values: 100x120}
    alert_rule_test:
      - {eval_time: 2h, alertname: PvestackHostZFSPoolDegraded}
      - {eval_time: 2h, alertname: PvestackHostZFSErrors}
      - {eval_time: 2h, alertname: PvestackHostThinPoolMetadataFull}
      - {eval_time: 2h, alertname: PvestackHostCertificateExpiring}
      - {eval_time: 2h, alertname: PvestackHostServiceDown}
      - {eval_time: 2h, alertname: PvestackHostClockOffset}
      - {eval_time: 2h, alertname: PvestackHostDiskFailing}
      - {eval_time: 2h, alertname: PvestackHostDiskWorn}
      - {eval_time: 2h, alertname: PvestackGuestFilesystemAlmostFull}

  - name: a degraded pool is one alert, with two replicas and with its errors
    input_series:
      - {series: 'pvestack_host_zfs_pool_state{pve_cluster="lab", pve_host="pve1", zpool="tank", state="degraded", instance="a"}', values: 1x20}
      - {series: 'pvestack_host_zfs_pool_state{pve_cluster="lab", pve_host="pve1", zpool="tank", state="degraded", instance="b"}', values: 1x20}
      - {series: 'pvestack_host_zfs_pool_devices_with_errors{pve_cluster="lab", pve_host="pve1", zpool="tank"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackHostZFSPoolDegraded}
      - eval_time: 5m
        alertname: PvestackHostZFSPoolDegraded
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab, pve_host: pve1, zpool: tank, state: degraded}
            exp_annotations:
              summary: A ZFS pool has lost a device.
              description: ZFS pool tank on host pve1 of lab is degraded.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostzfspooldegraded
      - {eval_time: 20m, alertname: PvestackHostZFSErrors}

  - name: an online pool has errors on a device, and then in its data
    input_series:
      - {series: 'pvestack_host_zfs_pool_state{pve_cluster="lab", pve_host="pve1", zpool="tank", state="online"}', values: 1x40}
      - {series: 'pvestack_host_zfs_pool_devices_with_errors{pve_cluster="lab", pve_host="pve1", zpool="tank"}', values: 1x19 0x20}
      - {series: 'pvestack_host_zfs_pool_data_errors{pve_cluster="lab", pve_host="pve1", zpool="tank"}', values: 0x19 3x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostZFSErrors}
      - eval_time: 15m
        alertname: PvestackHostZFSErrors
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, zpool: tank}
            exp_annotations:
              summary: A ZFS pool has had errors.
              description: ZFS pool tank on host pve1 of lab is online, but has had errors on a device or in its data.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostzfserrors
      - eval_time: 30m
        alertname: PvestackHostZFSErrors
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, zpool: tank}
            exp_annotations:
              summary: A ZFS pool has had errors.
              description: ZFS pool tank on host pve1 of lab is online, but has had errors on a device or in its data.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostzfserrors

  - name: thin pool metadata
    input_series:
      - {series: 'pvestack_host_thin_pool_metadata_usage_ratio{pve_cluster="lab", pve_host="pve1", thin_pool="pve/data"}', values: 0.8x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostThinPoolMetadataFull}
      - eval_time: 15m
        alertname: PvestackHostThinPoolMetadataFull
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, thin_pool: pve/data}
            exp_annotations:
              summary: A thin pool's metadata is almost full.
              description: The metadata of thin pool pve/data on host pve1 of lab is 80% full. When it runs out, writes fail.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostthinpoolmetadatafull

  - name: a host's certificate has three days left, and the CA that all share has expired
    input_series:
      - {series: 'pvestack_host_certificate_expiry_timestamp_seconds{pve_cluster="lab", pve_host="pve1", file="pveproxy-ssl.pem"}', values: 262800x70}
      - {series: 'pvestack_host_certificate_expiry_timestamp_seconds{pve_cluster="lab", pve_host="pve1", file="pve-root-ca.pem"}', values: 0x70}
      - {series: 'pvestack_host_certificate_expiry_timestamp_seconds{pve_cluster="lab", pve_host="pve2", file="pve-root-ca.pem"}', values: 0x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: PvestackHostCertificateExpiring}
      - eval_time: 1h
        alertname: PvestackHostCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, file: pveproxy-ssl.pem}
            exp_annotations:
              summary: A Proxmox certificate is about to expire.
              description: Certificate pveproxy-ssl.pem of host pve1 of lab expires in 3d 0h 0m 0s.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostcertificateexpiring
          - exp_labels: {severity: warning, pve_cluster: lab, file: pve-root-ca.pem}
            exp_annotations:
              summary: A Proxmox certificate is about to expire.
              description: Certificate pve-root-ca.pem of lab has expired.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostcertificateexpiring

  - name: a service is down, which is no news in maintenance
    input_series:
      - {series: 'pvestack_host_service_running{pve_cluster="lab", pve_host="pve1", service="pvescheduler"}', values: 0x20}
      - {series: 'pvestack_host_service_running{pve_cluster="lab", pve_host="pve2", service="pve-ha-lrm"}', values: 0x20}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostServiceDown}
      - eval_time: 15m
        alertname: PvestackHostServiceDown
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, service: pvescheduler}
            exp_annotations:
              summary: A service that a host needs does not run.
              description: Service pvescheduler does not run on host pve1 of lab.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostservicedown

  - name: a clock is behind for both replicas; for pve2 it is only replica b's that is wrong
    input_series:
      - {series: 'pvestack_host_clock_offset_seconds{pve_cluster="lab", pve_host="pve1", instance="a"}', values: -40x40}
      - {series: 'pvestack_host_clock_offset_seconds{pve_cluster="lab", pve_host="pve1", instance="b"}', values: 20x40}
      - {series: 'pvestack_host_clock_offset_seconds{pve_cluster="lab", pve_host="pve2", instance="a"}', values: 0x40}
      - {series: 'pvestack_host_clock_offset_seconds{pve_cluster="lab", pve_host="pve2", instance="b"}', values: 60x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHostClockOffset}
      - eval_time: 30m
        alertname: PvestackHostClockOffset
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host's clock differs from the exporter's.
              description: The clock of host pve1 of lab is more than 5 s from the exporter's.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostclockoffset

  - name: a reboot is put off on one host
    interval: 5m
    input_series:
      - {series: 'pvestack_host_reboot_required{pve_cluster="lab", pve_host="pve1"}', values: 1x290}
      - {series: 'pvestack_host_reboot_required{pve_cluster="lab", pve_host="pve2"}', values: 1x200 0x90}
    alert_rule_test:
      - {eval_time: 23h59m, alertname: PvestackHostRebootRequired}
      - eval_time: 24h
        alertname: PvestackHostRebootRequired
        exp_alerts:
          - exp_labels: {severity: info, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host needs a reboot to run its newest kernel.
              description: Host pve1 of lab has had a newer kernel than it runs for a day.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostrebootrequired

  - name: a disk fails, and is worn
    input_series:
      - {series: 'pvestack_host_disk_healthy{pve_cluster="lab", pve_host="pve1", device="/dev/sda"}', values: 0x20}
      - {series: 'pvestack_host_disk_life_left_ratio{pve_cluster="lab", pve_host="pve1", device="/dev/sda"}', values: 0.1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostDiskFailing}
      - {eval_time: 14m, alertname: PvestackHostDiskWorn}
      - eval_time: 15m
        alertname: PvestackHostDiskFailing
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, device: /dev/sda}
            exp_annotations:
              summary: A disk fails its SMART check.
              description: Disk /dev/sda of host pve1 of lab fails its SMART check.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostdiskfailing
      - eval_time: 15m
        alertname: PvestackHostDiskWorn
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, device: /dev/sda}
            exp_annotations:
              summary: An SSD is nearly worn out.
              description: Disk /dev/sda of host pve1 of lab has 10% of its rated life left.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostdiskworn

  - name: two full file systems of a VM are one alert
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", pool="prod", template="false"}', values: 1x40}
      - {series: 'pvestack_guest_filesystem_usage_bytes{pve_cluster="lab", vmid="200", mountpoint="/"}', values: 90x40}
      - {series: 'pvestack_guest_filesystem_capacity_bytes{pve_cluster="lab", vmid="200", mountpoint="/"}', values: 100x40}
      - {series: 'pvestack_guest_filesystem_usage_bytes{pve_cluster="lab", vmid="200", mountpoint="/var"}', values: 190x40}
      - {series: 'pvestack_guest_filesystem_capacity_bytes{pve_cluster="lab", vmid="200", mountpoint="/var"}', values: 200x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackGuestFilesystemAlmostFull}
      - eval_time: 30m
        alertname: PvestackGuestFilesystemAlmostFull
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, vmid: "200", name: db, pool: prod}
            exp_annotations:
              summary: A file system in a VM is almost full.
              description: A file system in VM 200 (db) on host pve1 of lab is 95% full.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestfilesystemalmostfull

  - name: a device is out in an online pool, and in one that is degraded by it
    input_series:
      - {series: 'pvestack_host_zfs_pool_abnormal_devices{pve_cluster="lab", pve_host="pve1", zpool="rpool"}', values: 1x15}
      - {series: 'pvestack_host_zfs_pool_state{pve_cluster="lab", pve_host="pve1", zpool="rpool", state="online"}', values: 1x15}
      - {series: 'pvestack_host_zfs_pool_abnormal_devices{pve_cluster="lab", pve_host="pve1", zpool="tank"}', values: 1x15}
      - {series: 'pvestack_host_zfs_pool_state{pve_cluster="lab", pve_host="pve1", zpool="tank", state="degraded"}', values: 1x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostZFSDeviceAbnormal}
      - eval_time: 15m
        alertname: PvestackHostZFSDeviceAbnormal
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, zpool: rpool}
            exp_annotations:
              summary: A device of an online ZFS pool is out of service.
              description: ZFS pool rpool on host pve1 of lab is online, but a device or a spare is not in its normal state.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostzfsdeviceabnormal

  - name: a small boot partition may be full, and a large one may not
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="flatcar", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="debian", template="false"}', values: 1x30}
      - {series: 'pvestack_guest_filesystem_capacity_bytes{pve_cluster="lab", vmid="200", mountpoint="/boot"}', values: 132120576x30}
      - {series: 'pvestack_guest_filesystem_usage_bytes{pve_cluster="lab", vmid="200", mountpoint="/boot"}', values: 130000000x30}
      - {series: 'pvestack_guest_filesystem_capacity_bytes{pve_cluster="lab", vmid="201", mountpoint="/boot"}', values: 500000000x30}
      - {series: 'pvestack_guest_filesystem_usage_bytes{pve_cluster="lab", vmid="201", mountpoint="/boot"}', values: 475000000x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: PvestackGuestFilesystemAlmostFull
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, vmid: 201, name: debian}
            exp_annotations:
              summary: A file system in a VM is almost full.
              description: A file system in VM 201 (debian) on host pve1 of lab is 95% full.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestfilesystemalmostfull
