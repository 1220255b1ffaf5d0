rule_files: [../recording.rules.yml, ../proxmox.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-proxmox]

tests:
  - name: quorum is lost only once no replica sees it
    input_series:
      - {series: 'pvestack_cluster_quorate{pve_cluster="lab", instance="a"}', values: 0x20}
      - {series: 'pvestack_cluster_quorate{pve_cluster="lab", instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {eval_time: 11m, alertname: PvestackQuorumLost}
      - eval_time: 12m
        alertname: PvestackQuorumLost
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab}
            exp_annotations:
              summary: A Proxmox cluster has no quorum.
              description: "Cluster lab has no quorum: no guest can be started or changed, and hosts with HA guests reboot themselves."
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackquorumlost

  # Exporter a dies with the host at 5m. Exporter b starts at 10m: it has no names from that host, and no Kubernetes.
  # The host is back at 180m.
  - name: a dead host's alert names what was on it
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline", instance="a"}', values: 0x4 stale}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="101", name="cp1", template="false", instance="a"}', values: 1x4 stale}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false", instance="a"}', values: 1x4 stale}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="900", name="base", template="true", instance="a"}', values: 1x4 stale}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="control-1", pve_cluster="lab", pve_host="pve1", vmid="101", instance="a"}', values: 1x4 stale}
      # This node moved away before the host died.
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="control-2", pve_cluster="lab", pve_host="pve1", vmid="102", instance="a"}', values: 1x2 stale}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="control-2", pve_cluster="lab", pve_host="pve2", vmid="102", instance="a"}', values: _x3 1 1 stale}
      - {series: 'pvestack_source_up{pve_cluster="lab", part="status", instance="b"}', values: _x10 1x180}
      - {series: 'pvestack_source_up{kube_cluster="prod", part="nodes", instance="b"}', values: _x10 0x180}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline", instance="b"}', values: _x10 1x169 0x10}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="101", template="false", instance="b"}', values: _x10 1x180}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", template="false", instance="b"}', values: _x10 1x180}
    alert_rule_test:
      - {eval_time: 11m, alertname: PvestackHostOffline}
      - eval_time: 12m
        alertname: PvestackHostOffline
        exp_alerts: &offline
          - exp_labels: {severity: critical, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A Proxmox host is offline.
              description: "Host pve1 of lab is offline. Guests on it: cp1, db. Kubernetes nodes on it: control-1."
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostoffline
      - {eval_time: 184m, alertname: PvestackHostOffline, exp_alerts: *offline}
      - {eval_time: 185m, alertname: PvestackHostOffline}

  - name: a host in maintenance raises nothing, even once HA cannot be read
    input_series:
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve1"}', values: 1x9 stale}
      - {series: 'pvestack_host_maintenance_requested{pve_cluster="lab", pve_host="pve1"}', values: 1x9 stale}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline"}', values: 1x60}
      - {series: 'pvestack_host_ha_state{pve_cluster="lab", pve_host="pve1", state="fence"}', values: 1x60}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="101", name="cp1", template="false"}', values: 1x60}
      - {series: 'pvestack_guest_expected_running{pve_cluster="lab", vmid="101"}', values: 1x60}
      - {series: 'pvestack_guest_ha_state{pve_cluster="lab", vmid="101", state="error"}', values: 1x60}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 1x60}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2", state="online"}', values: 1x60}
      - {series: 'pvestack_host_pressure_ratio{pve_cluster="lab", pve_host="pve2", resource="io", stall="some"}', values: 0.9x60}
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve2", storage="nas"}', values: 0x60}
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve2", storage="local", shared="false"}', values: 1x60}
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve2", storage="local"}', values: 1000x60}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve2", storage="local"}', values: 960+0.5x60}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count_over_time(ALERTS{alertname!="PvestackHostMaintenanceLong", severity!="none"}[2h])'}
    alert_rule_test:
      - {eval_time: 60m, alertname: PvestackHostMaintenanceLong}

  - name: statistics stall on an online host
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="online"}', values: 1x20}
      - {series: 'pvestack_host_cpu_usage_cores{pve_cluster="lab", pve_host="pve1"}', values: 2x4 stale}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2", state="online"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackHostStatisticsStalled}
      - eval_time: 10m
        alertname: PvestackHostStatisticsStalled
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host has stopped writing statistics.
              description: Host pve1 of lab is online but writes no statistics, so the state of its guests is unknown.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhoststatisticsstalled

  - name: a fence that one scrape sees
    input_series:
      - {series: 'pvestack_host_ha_state{pve_cluster="lab", pve_host="pve1", state="fence"}', values: 1 stale}
      - {series: 'pvestack_host_ha_state{pve_cluster="lab", pve_host="pve2", state="online"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackHostFenced}
      - eval_time: 5m
        alertname: PvestackHostFenced
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: HA has fenced a host.
              description: HA fenced host pve1 of lab within the last 10 minutes.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostfenced
      - {eval_time: 11m, alertname: PvestackHostFenced}

  - name: memory has a lower limit on pressure than I/O
    input_series:
      - {series: 'pvestack_host_pressure_ratio{pve_cluster="lab", pve_host="pve1", resource="memory", stall="some"}', values: 0.25x20}
      - {series: 'pvestack_host_pressure_ratio{pve_cluster="lab", pve_host="pve1", resource="io", stall="some"}', values: 0.25x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostPressure}
      - eval_time: 15m
        alertname: PvestackHostPressure
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, resource: memory}
            exp_annotations:
              summary: Tasks on a host are stalled on a resource.
              description: Tasks on host pve1 of lab wait for memory 25% of the time.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostpressure

  - name: a shared storage is full once, whichever hosts report it
    input_series:
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve1", storage="nas", shared="true"}', values: 1x20}
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve1", storage="nas"}', values: 100x20}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="nas"}', values: 94x9 97x10}
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve2", storage="nas"}', values: 100x20}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve2", storage="nas"}', values: 94x9 97x10}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackStorageAlmostFull}
      - eval_time: 15m
        alertname: PvestackStorageAlmostFull
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab, storage: nas}
            exp_annotations:
              summary: A storage is almost full.
              description: Storage nas of lab is 97% full.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackstoragealmostfull

  - name: of two storages that are as full, only the growing one is filling
    input_series:
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve1", storage="local", shared="false"}', values: 1x70}
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve1", storage="local"}', values: 10000x70}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="local"}', values: 8439+1x70}
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve2", storage="local"}', values: 10000x70}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve2", storage="local"}', values: 8500x70}
    alert_rule_test:
      - {eval_time: 60m, alertname: PvestackStorageFilling}
      - eval_time: 61m
        alertname: PvestackStorageFilling
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, storage: local}
            exp_annotations:
              summary: A storage will be full within four days.
              description: Storage local on host pve1 of lab is 85% full, and at the last day's pace fills up within four days.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackstoragefilling

  - name: one host loses a storage
    input_series:
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve1", storage="nas"}', values: 0x20}
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve2", storage="nas"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackStorageInactive}
      - eval_time: 15m
        alertname: PvestackStorageInactive
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, storage: nas}
            exp_annotations:
              summary: A host cannot use a storage.
              description: Host pve1 of lab cannot use storage nas.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackstorageinactive

  - name: a QDevice that gives no vote is told once
    input_series:
      - {series: 'pvestack_cluster_qdevice_connected{pve_cluster="lab", instance="a"}', values: 1x4 0x20}
      - {series: 'pvestack_cluster_qdevice_connected{pve_cluster="lab", instance="b"}', values: 1x4 0x20}
      - {series: 'pvestack_cluster_qdevice_connected{pve_cluster="fine", instance="a"}', values: 1x25}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackQDeviceDisconnected}
      - eval_time: 15m
        alertname: PvestackQDeviceDisconnected
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab}
            exp_annotations:
              summary: A QDevice gives no vote.
              description: The QDevice of lab is not connected, so the cluster has one vote less to spare.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackqdevicedisconnected

  - name: even votes are told only where a dead QDevice could hide
    input_series:
      - {series: 'pvestack_cluster_host_votes{pve_cluster="lab"}', values: 4x30}
      - {series: 'pvestack_cluster_host_votes{pve_cluster="odd"}', values: 3x30}
      - {series: 'pvestack_cluster_host_votes{pve_cluster="with"}', values: 4x30}
      - {series: 'pvestack_cluster_qdevice_configured{pve_cluster="with"}', values: 1x30}
      - {series: 'pvestack_cluster_host_votes{pve_cluster="without"}', values: 4x30}
      - {series: 'pvestack_cluster_qdevice_configured{pve_cluster="without"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackQDeviceMissing}
      - eval_time: 30m
        alertname: PvestackQDeviceMissing
        exp_alerts:
          - exp_labels: {severity: info, pve_cluster: lab}
            exp_annotations:
              summary: A cluster has an even number of votes, and no QDevice answers.
              description: Cluster lab has an even number of votes, and no QDevice answers. If one is configured, its daemon is dead.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackqdevicemissing

  - name: a host may promise all its memory, and no more
    input_series:
      - {series: 'pvestack_host_memory_promised_ratio{pve_cluster="lab", pve_host="pve1"}', values: 1.125x30}
      - {series: 'pvestack_host_memory_promised_ratio{pve_cluster="lab", pve_host="pve2"}', values: 1x30}
      - {series: 'pvestack_host_memory_promised_ratio{pve_cluster="lab", pve_host="pve3"}', values: 2x30}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve3"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHostOvercommitted}
      - eval_time: 30m
        alertname: PvestackHostOvercommitted
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host's VMs may use more memory than the host has.
              description: The VMs on host pve1 of lab may use 112.5% of its memory, and ballooning cannot take that back.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostovercommitted

  - name: a host that was only shut down is missed sooner than one whose maintenance was asked for
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline"}', values: 1x370}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve1"}', values: 1x370}
      - {series: 'pvestack_host_maintenance_requested{pve_cluster="lab", pve_host="pve1"}', values: 0x370}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2", state="offline"}', values: 1x370}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 1x370}
      - {series: 'pvestack_host_maintenance_requested{pve_cluster="lab", pve_host="pve2"}', values: 1x370}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHostNotBack}
      - eval_time: 30m
        alertname: PvestackHostNotBack
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host was shut down and has not come back.
              description: Host pve1 of lab was shut down and has not come back, and nobody has asked for its maintenance.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostnotback
      - {eval_time: 359m, alertname: PvestackHostMaintenanceLong}
      - eval_time: 360m
        alertname: PvestackHostMaintenanceLong
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host has been in maintenance for hours.
              description: Host pve1 of lab has been in HA maintenance for over six hours, which silences the alerts on it and on its guests.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostmaintenancelong
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve2}
            exp_annotations:
              summary: A host has been in maintenance for hours.
              description: Host pve2 of lab has been in HA maintenance for over six hours, which silences the alerts on it and on its guests.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostmaintenancelong

  - name: pressure names the three busiest guests of the host, and the nodes that wait
    input_series:
      - {series: 'pvestack_host_pressure_ratio{pve_cluster="lab", pve_host="pve1", resource="cpu", stall="some"}', values: 0.62x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="100", name="ci", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_cpu_usage_cores{pve_cluster="lab", vmid="100", instance="a"}', values: 23x20}
      - {series: 'pvestack_guest_cpu_usage_cores{pve_cluster="lab", vmid="100", instance="b"}', values: 23x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="101", name="w1", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_cpu_usage_cores{pve_cluster="lab", vmid="101"}', values: 2.5x20}
      - {series: 'pvestack_guest_pressure_ratio{pve_cluster="lab", vmid="101", resource="cpu", stall="some"}', values: 0.3x20}
      - {series: 'pvestack_placement_info{pve_cluster="lab", kube_cluster="prod", node="worker-1", pve_host="pve1", vmid="101"}', values: 1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="102", name="w2", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_cpu_usage_cores{pve_cluster="lab", vmid="102"}', values: 4x20}
      - {series: 'pvestack_guest_pressure_ratio{pve_cluster="lab", vmid="102", resource="cpu", stall="some"}', values: 0.01x20}
      - {series: 'pvestack_placement_info{pve_cluster="lab", kube_cluster="prod", node="worker-2", pve_host="pve1", vmid="102"}', values: 1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="103", name="dns", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_cpu_usage_cores{pve_cluster="lab", vmid="103"}', values: 0.1x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="104", name="w3", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_cpu_usage_cores{pve_cluster="lab", vmid="104"}', values: 30x20}
      - {series: 'pvestack_placement_info{pve_cluster="lab", kube_cluster="prod", node="worker-3", pve_host="pve2", vmid="104"}', values: 1x20}
      # With no pressure, a busy host is only well used.
      - {series: 'pvestack_host_pressure_ratio{pve_cluster="lab", pve_host="pve2", resource="cpu", stall="some"}', values: 0.02x20}
      - {series: 'pvestack_host_cpu_usage_cores{pve_cluster="lab", pve_host="pve2"}', values: 31x20}
      - {series: 'pvestack_host_cpu_capacity_cores{pve_cluster="lab", pve_host="pve2"}', values: 32x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: PvestackHostPressure
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, resource: cpu}
            exp_annotations:
              summary: Tasks on a host are stalled on a resource.
              description: "Tasks on host pve1 of lab wait for cpu 62% of the time. Busiest: ci (100) with 23.0 cores, w2 (102) with 4.0 cores, w1 (101) with 2.5 cores. Kubernetes nodes that it slows: worker-1."
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostpressure

  - name: before PVE 9, CPU use and iowait stand in for pressure
    input_series:
      - {series: 'pvestack_host_cpu_usage_cores{pve_cluster="lab", pve_host="pve1"}', values: 30x20}
      - {series: 'pvestack_host_cpu_capacity_cores{pve_cluster="lab", pve_host="pve1"}', values: 32x20}
      - {series: 'pvestack_host_cpu_iowait_ratio{pve_cluster="lab", pve_host="pve1"}', values: 0.125x20}
      - {series: 'pvestack_host_cpu_usage_cores{pve_cluster="lab", pve_host="pve2"}', values: 28x20}
      - {series: 'pvestack_host_cpu_capacity_cores{pve_cluster="lab", pve_host="pve2"}', values: 32x20}
      - {series: 'pvestack_host_cpu_iowait_ratio{pve_cluster="lab", pve_host="pve2"}', values: 0.25x20}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="200", name="db", template="false"}', values: 1x20}
      - {series: 'pvestack_guest_disk_read_bytes_total{pve_cluster="lab", vmid="200"}', values: 0+62914560x20}
      - {series: 'pvestack_guest_disk_written_bytes_total{pve_cluster="lab", vmid="200"}', values: 0+125829120x20}
      - {series: 'pvestack_placement_info{pve_cluster="lab", kube_cluster="prod", node="worker-2", pve_host="pve2", vmid="102"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostPressure}
      - eval_time: 15m
        alertname: PvestackHostPressure
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, resource: cpu}
            exp_annotations:
              summary: Tasks on a host are stalled on a resource.
              description: Host pve1 of lab spends 93.75% of its CPU time at work.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostpressure
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve2, resource: io}
            exp_annotations:
              summary: Tasks on a host are stalled on a resource.
              description: "Host pve2 of lab spends 25% of its CPU time waiting for I/O. Busiest: db (200) with 3MiB/s. Kubernetes nodes that it slows: worker-2."
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostpressure

  - name: a storage that is steady at 94% is low on space, and one at 84% is not
    input_series:
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve1", storage="nas"}', values: 100x70}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="nas"}', values: 94x70}
      - {series: 'pvestack_storage_capacity_bytes{pve_cluster="lab", pve_host="pve1", storage="san"}', values: 100x70}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="san"}', values: 84x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: PvestackStorageLowOnSpace}
      - eval_time: 60m
        alertname: PvestackStorageLowOnSpace
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, storage: nas}
            exp_annotations:
              summary: A storage is low on space.
              description: Storage nas of lab is 94% full.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackstoragelowonspace

  - name: a shared storage is lost once, and a local one by each host
    input_series:
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve1", storage="nas", shared="true"}', values: 1x20}
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve1", storage="nas"}', values: 0x20}
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve2", storage="nas", shared="true"}', values: 1x20}
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve2", storage="nas"}', values: 1x20}
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve3", storage="nas", shared="true"}', values: 1x20}
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve3", storage="nas"}', values: 0x20}
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve1", storage="tank", shared="false"}', values: 1x20}
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve1", storage="tank"}', values: 0x20}
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve2", storage="tank", shared="false"}', values: 1x20}
      - {series: 'pvestack_storage_active{pve_cluster="lab", pve_host="pve2", storage="tank"}', values: 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: PvestackStorageInactive
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, storage: nas}
            exp_annotations:
              summary: A host cannot use a storage.
              description: Hosts pve1, pve3 of lab cannot use storage nas.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackstorageinactive
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, storage: tank}
            exp_annotations:
              summary: A host cannot use a storage.
              description: Host pve1 of lab cannot use storage tank.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackstorageinactive
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve2, storage: tank}
            exp_annotations:
              summary: A host cannot use a storage.
              description: Host pve2 of lab cannot use storage tank.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackstorageinactive

  - name: memory is full with 90%, and the ZFS cache counts only with its floor of a 32nd
    input_series:
      - {series: 'pvestack_host_memory_capacity_bytes{pve_cluster="lab", pve_host="pve1"}', values: 3200x30}
      - {series: 'pvestack_host_memory_capacity_bytes{pve_cluster="lab", pve_host="pve2"}', values: 3200x30}
      - {series: 'pvestack_host_memory_capacity_bytes{pve_cluster="lab", pve_host="pve3"}', values: 3200x30}
      - {series: 'pvestack_host_memory_usage_bytes{pve_cluster="lab", pve_host="pve1"}', values: 3000x30}
      - {series: 'pvestack_host_zfs_arc_bytes{pve_cluster="lab", pve_host="pve1"}', values: 220x30}
      - {series: 'pvestack_host_memory_usage_bytes{pve_cluster="lab", pve_host="pve2"}', values: 3000x30}
      - {series: 'pvestack_host_zfs_arc_bytes{pve_cluster="lab", pve_host="pve2"}', values: 221x30}
      - {series: 'pvestack_host_memory_usage_bytes{pve_cluster="lab", pve_host="pve3"}', values: 3040x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHostMemoryFull}
      - eval_time: 30m
        alertname: PvestackHostMemoryFull
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host's memory is almost full.
              description: Host pve1 of lab uses 90% of its memory.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostmemoryfull
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve3}
            exp_annotations:
              summary: A host's memory is almost full.
              description: Host pve3 of lab uses 95% of its memory.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostmemoryfull

  - name: a host is away from the moment that it is offline or in maintenance
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline"}', values: 0 0 1 0}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2", state="online"}', values: 1x3}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 0 0 1 0}
    alert_rule_test:
      - {eval_time: 1m, alertname: PvestackHostAway}
      - eval_time: 2m
        alertname: PvestackHostAway
        exp_alerts:
          - exp_labels: {severity: none, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A host is down or in HA maintenance.
              description: Host pve1 of lab is down or in HA maintenance, so nothing else should reboot now.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostaway
          - exp_labels: {severity: none, pve_cluster: lab, pve_host: pve2}
            exp_annotations:
              summary: A host is down or in HA maintenance.
              description: Host pve2 of lab is down or in HA maintenance, so nothing else should reboot now.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostaway
      - {eval_time: 3m, alertname: PvestackHostAway}

  - name: a host that fails two kinds of call is one alert
    input_series:
      - {series: 'pvestack_host_unreadable{pve_cluster="lab", pve_host="pve2", part="zfs", instance="a"}', values: 1x15}
      - {series: 'pvestack_host_unreadable{pve_cluster="lab", pve_host="pve2", part="backup_history", instance="a"}', values: 1x15}
      - {series: 'pvestack_host_unreadable{pve_cluster="lab", pve_host="pve2", part="zfs", instance="b"}', values: 1x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackHostUnreadable}
      - eval_time: 15m
        alertname: PvestackHostUnreadable
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve2}
            exp_annotations:
              summary: An online host does not answer API calls.
              description: >-
                Host pve2 of lab is online, but does not answer the calls for backup_history, zfs. The alerts that need those are
                blind there.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostunreadable
