rule_files: [../recording.rules.yml, ../proxmox.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-proxmox]

tests:
  - name: two replicas see a guest stop
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false", instance="a"}', values: 1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false", instance="b"}', values: 1x20}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="200", instance="a"}', values: 1x20}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="200", instance="b"}', values: 1x20}
      - {series: 'pvestack_guest_running{pve_cluster="lab", vmid="200", instance="a"}', values: 1x3 0x16}
      - {series: 'pvestack_guest_running{pve_cluster="lab", vmid="200", instance="b"}', values: 1x4 0x15}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackGuestDown}
      - eval_time: 10m
        alertname: PvestackGuestDown
        exp_alerts: &down
          - exp_labels: {severity: critical, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db}
            exp_annotations:
              summary: A guest that should run does not.
              description: Guest db (200) on host pve1 of lab should run and does not.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestdown

  - name: an unknown state counts on an offline host, and not on a silent one
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline"}', values: 1x10}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x10}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="200"}', values: 1x10}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2", state="offline"}', values: 0x10}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="201", name="dns", template="false"}', values: 1x10}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="201"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 5m, alertname: PvestackGuestDown, exp_alerts: *down}

  - name: a template, a guest stopped on purpose and one stopped for its backup are not down
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline"}', values: 1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="900", name="base", template="true"}', values: 1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="202", name="old", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="202"}', values: 0x20}
      - {series: 'pvestack_guest_running{pve_cluster="lab", vmid="202"}', values: 0x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="201", name="dns", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="201"}', values: 1x20}
      - {series: 'pvestack_guest_running{pve_cluster="lab", vmid="201"}', values: 0x20}
      - {series: 'pvestack_guest_lock{pve_cluster="lab", vmid="201", lock="backup"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: PvestackGuestDown}

  - name: HA gives up on a guest
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_ha_state{pve_cluster="lab", vmid="200", state="started"}', values: 1x4 stale}
      - {series: 'pvestack_guest_ha_state{pve_cluster="lab", vmid="200", state="fence"}', values: _x5 1 1 stale}
      - {series: 'pvestack_guest_ha_state{pve_cluster="lab", vmid="200", state="error"}', values: _x7 1x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackGuestHAFailed}
      - eval_time: 10m
        alertname: PvestackGuestHAFailed
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db}
            exp_annotations:
              summary: HA cannot bring a guest back.
              description: HA has guest db (200) on host pve1 of lab in state error, fence or recovery.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguesthafailed

  - name: a guest without a backup job migrates while its alert is pending
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="dns", template="false"}', values: 1x99 stale}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="201", name="dns", template="false"}', values: _x99 1x270}
      - {series: 'pvestack_guest_backup_scheduled{pve_cluster="lab", vmid="201"}', values: 0x360}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x360}
      - {series: 'pvestack_guest_backup_scheduled{pve_cluster="lab", vmid="200"}', values: 1x360}
    alert_rule_test:
      - {eval_time: 359m, alertname: PvestackGuestNotBackedUp}
      - eval_time: 360m
        alertname: PvestackGuestNotBackedUp
        exp_alerts:
          - exp_labels: {severity: info, pve_cluster: lab, vmid: 201, name: dns}
            exp_annotations:
              summary: No backup job covers a guest.
              description: No enabled backup job covers guest dns (201) of lab.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestnotbackedup

  - name: of four failing jobs, one is disabled and two have a target that is away
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x40}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-0", pve_host="pve1", target_host="pve2"}', values: 1x40}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-0"}', values: 1x40}
      - {series: 'pvestack_replication_consecutive_failures{pve_cluster="lab", vmid="200", replication_job="200-0"}', values: 0x4 2x35}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-1", pve_host="pve1", target_host="pve3"}', values: 1x40}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-1"}', values: 0x40}
      - {series: 'pvestack_replication_consecutive_failures{pve_cluster="lab", vmid="200", replication_job="200-1"}', values: 2x40}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-2", pve_host="pve1", target_host="pve4"}', values: 1x40}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-2"}', values: 1x40}
      - {series: 'pvestack_replication_consecutive_failures{pve_cluster="lab", vmid="200", replication_job="200-2"}', values: 2x40}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve4"}', values: 1x40}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-3", pve_host="pve1", target_host="pve5"}', values: 1x40}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-3"}', values: 1x40}
      - {series: 'pvestack_replication_consecutive_failures{pve_cluster="lab", vmid="200", replication_job="200-3"}', values: 2x40}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve5", state="offline"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 34m, alertname: PvestackReplicationFailing}
      - eval_time: 35m
        alertname: PvestackReplicationFailing
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, target_host: pve2, vmid: 200, name: db, replication_job: 200-0}
            exp_annotations:
              summary: A replication job keeps failing.
              description: Guest db (200) of lab fails to replicate from host pve1 to pve2.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackreplicationfailing

  - name: a frozen VM pages though nothing asks for it to run, and a paused one does not
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x10}
      - {series: 'pvestack_guest_state{pve_cluster="lab", vmid="200", state="io-error"}', values: _x3 1x7}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="test", template="false"}', values: 1x10}
      - {series: 'pvestack_guest_state{pve_cluster="lab", vmid="201", state="paused"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackGuestIOError}
      - eval_time: 5m
        alertname: PvestackGuestIOError
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db}
            exp_annotations:
              summary: An I/O error has frozen a VM.
              description: Guest db (200) on host pve1 of lab is frozen by an I/O error.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestioerror

  - name: a guest with the no-backup tag needs no job
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="300", name="ci", template="false"}', values: 1x360}
      - {series: 'pvestack_guest_backup_scheduled{pve_cluster="lab", vmid="300"}', values: 0x360}
      - {series: 'pvestack_guest_backup_expected{pve_cluster="lab", vmid="300"}', values: 0x360}
    alert_rule_test:
      - {eval_time: 360m, alertname: PvestackGuestNotBackedUp}

  - name: a guest's alert has its pool and tags
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false", pool="prod", tags="eu;sql"}', values: 1x10}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="200"}', values: 1x10}
      - {series: 'pvestack_guest_running{pve_cluster="lab", vmid="200"}', values: 0x10}
    alert_rule_test:
      - eval_time: 5m
        alertname: PvestackGuestDown
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db, pool: prod, tags: eu;sql}
            exp_annotations:
              summary: A guest that should run does not.
              description: Guest db (200) on host pve1 of lab should run and does not.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestdown

  - name: a backup lock that stays is stale, and hibernation is not
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x720}
      - {series: 'pvestack_guest_lock{pve_cluster="lab", vmid="200", lock="backup"}', values: 1x720}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="201", name="desk", template="false"}', values: 1x720}
      - {series: 'pvestack_guest_lock{pve_cluster="lab", vmid="201", lock="suspended"}', values: 1x720}
    alert_rule_test:
      - {eval_time: 719m, alertname: PvestackGuestLockStale}
      - eval_time: 720m
        alertname: PvestackGuestLockStale
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db, lock: backup}
            exp_annotations:
              summary: A guest has been locked for half a day.
              description: Guest db (200) on host pve1 of lab has had the lock backup for over 12 hours, so it cannot be started, moved or backed up.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestlockstale

  # The clock starts at 0. Jobs 200-0 and 200-1, the latter read from the files, pass their limits in the first minute.
  - name: replication stops without a failure; a monthly, a disabled and a failing job have not stalled
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x70}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-0", pve_host="pve1", target_host="pve2"}', values: 1x70}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-0"}', values: 1x70}
      - {series: 'pvestack_replication_next_sync_timestamp_seconds{pve_cluster="lab", vmid="200", replication_job="200-0"}', values: -10800x70}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-1", pve_host="pve1", target_host="pve2"}', values: 1x70}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-1"}', values: 1x70}
      - {series: 'pvestack_replication_last_sync_timestamp_seconds{pve_cluster="lab", vmid="200", replication_job="200-1"}', values: -604800x70}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-2", pve_host="pve1", target_host="pve2"}', values: 1x70}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-2"}', values: 1x70}
      - {series: 'pvestack_replication_last_sync_timestamp_seconds{pve_cluster="lab", vmid="200", replication_job="200-2"}', values: -2000000x70}
      - {series: 'pvestack_replication_next_sync_timestamp_seconds{pve_cluster="lab", vmid="200", replication_job="200-2"}', values: 500000x70}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-3", pve_host="pve1", target_host="pve2"}', values: 1x70}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-3"}', values: 0x70}
      - {series: 'pvestack_replication_last_sync_timestamp_seconds{pve_cluster="lab", vmid="200", replication_job="200-3"}', values: -2000000x70}
      - {series: 'pvestack_replication_info{pve_cluster="lab", vmid="200", replication_job="200-4", pve_host="pve1", target_host="pve2"}', values: 1x70}
      - {series: 'pvestack_replication_enabled{pve_cluster="lab", vmid="200", replication_job="200-4"}', values: 1x70}
      - {series: 'pvestack_replication_last_sync_timestamp_seconds{pve_cluster="lab", vmid="200", replication_job="200-4"}', values: -2000000x70}
      - {series: 'pvestack_replication_consecutive_failures{pve_cluster="lab", vmid="200", replication_job="200-4"}', values: 9x70}
    alert_rule_test:
      - {eval_time: 60m, alertname: PvestackReplicationStalled}
      - eval_time: 61m
        alertname: PvestackReplicationStalled
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, target_host: pve2, vmid: 200, name: db, replication_job: 200-0}
            exp_annotations:
              summary: A replication job does not run.
              description: Guest db (200) of lab is hours late in replicating from host pve1 to pve2, though no run has failed.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackreplicationstalled
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, target_host: pve2, vmid: 200, name: db, replication_job: 200-1}
            exp_annotations:
              summary: A replication job does not run.
              description: Guest db (200) of lab is hours late in replicating from host pve1 to pve2, though no run has failed.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackreplicationstalled

  - name: a container's root disk fills up
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="201", name="dns", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="202", name="web", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="203", name="unlimited", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_disk_capacity_bytes{pve_cluster="lab", vmid="201"}', values: 100x20}
      - {series: 'pvestack_guest_disk_usage_bytes{pve_cluster="lab", vmid="201"}', values: 90x20}
      - {series: 'pvestack_guest_disk_capacity_bytes{pve_cluster="lab", vmid="202"}', values: 100x20}
      - {series: 'pvestack_guest_disk_usage_bytes{pve_cluster="lab", vmid="202"}', values: 89x20}
      - {series: 'pvestack_guest_disk_capacity_bytes{pve_cluster="lab", vmid="203"}', values: 0x20}
      - {series: 'pvestack_guest_disk_usage_bytes{pve_cluster="lab", vmid="203"}', values: 89x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackGuestDiskAlmostFull}
      - eval_time: 15m
        alertname: PvestackGuestDiskAlmostFull
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve2, vmid: 201, name: dns}
            exp_annotations:
              summary: A container's root disk is almost full.
              description: The root disk of container dns (201) on host pve2 of lab is 90% full.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestdiskalmostfull

  - name: a guest's pressure has the threshold of its resource
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_pressure_ratio{pve_cluster="lab", vmid="200", resource="cpu", stall="some"}', values: 0.75x20}
      - {series: 'pvestack_guest_pressure_ratio{pve_cluster="lab", vmid="200", resource="io", stall="some"}', values: 0.25x20}
      - {series: 'pvestack_guest_pressure_ratio{pve_cluster="lab", vmid="200", resource="memory", stall="some"}', values: 0.25x20}
    alert_rule_test:
      - {eval_time: 19m, alertname: PvestackGuestPressure}
      - eval_time: 20m
        alertname: PvestackGuestPressure
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db, resource: cpu}
            exp_annotations:
              summary: Tasks in a guest are stalled on a resource.
              description: Guest db (200) on host pve1 of lab waits for cpu 75% of the time.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestpressure
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, vmid: 200, name: db, resource: memory}
            exp_annotations:
              summary: Tasks in a guest are stalled on a resource.
              description: Guest db (200) on host pve1 of lab waits for memory 25% of the time.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackguestpressure
