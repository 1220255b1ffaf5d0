# Hosts, guests and storages. Needs recording.rules.yml.
#
# What follows from a dead host waits longer than PvestackHostOffline, so that the inhibition is there first.
groups:
  - name: pvestack-proxmox
    rules:
      # An exporter on a host that is cut off sees no quorum. That is a lost host, as long as another exporter sees one.
      - alert: PvestackQuorumLost
        expr: max by (pve_cluster) (pvestack_cluster_quorate) == 0
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: A Proxmox cluster has no quorum.
          description: >-
            Cluster {{ $labels.pve_cluster }} has no quorum: no guest can be started or changed, and hosts with HA
            guests reboot themselves.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackquorumlost

      - alert: PvestackQDeviceDisconnected
        expr: min by (pve_cluster) (pvestack_cluster_qdevice_connected) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A QDevice gives no vote.
          description: The QDevice of {{ $labels.pve_cluster }} is not connected, so the cluster has one vote less to spare.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackqdevicedisconnected

      # The API shows a QDevice whose daemon is dead as none at all. Only a cluster with even votes is likely to have one.
      - alert: PvestackQDeviceMissing
        expr: |
          max by (pve_cluster) (pvestack_cluster_host_votes) % 2 == 0
          unless on (pve_cluster) pvestack_cluster_qdevice_configured
        for: 30m
        labels:
          severity: info
        annotations:
          summary: A cluster has even votes, and no QDevice answers.
          description: >-
            Cluster {{ $labels.pve_cluster }} has an even number of votes, and no QDevice answers. If one is configured,
            its daemon is dead.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackqdevicemissing

      # It keeps firing while the guests boot, or their alerts would be let through as the host returns.
      - alert: PvestackHostOffline
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_state{state="offline"}) == 1
          unless host:pvestack_host_maintenance:last == 1
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: A Proxmox host is offline.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is offline.
            {{- $host := printf "{pve_cluster=%q, pve_host=%q}" $labels.pve_cluster $labels.pve_host }}
            {{- with print "guest:pvestack_guest_info:last_seen" $host | query | sortByLabel "name" }} Guests on it:
            {{- range $i, $guest := . }}{{ if lt $i 30 }}{{ if $i }},{{ end }} {{ or $guest.Labels.name $guest.Labels.vmid }}{{ end }}{{ end }}
            {{- if gt (len .) 30 }} and more, {{ len . }} in all{{ end }}.{{ end }}
            {{- with print "node:pvestack_placement_info:last_seen" $host | query | sortByLabel "node" }} Kubernetes nodes on it:
            {{- range $i, $node := . }}{{ if lt $i 30 }}{{ if $i }},{{ end }} {{ $node.Labels.node }}{{ end }}{{ end }}
            {{- if gt (len .) 30 }} and more, {{ len . }} in all{{ end }}.{{ end }}
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostoffline

      # With shutdown_policy=migrate, any clean shutdown puts a host into maintenance, which silences the alert above.
      - alert: PvestackHostNotBack
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_state{state="offline"}) == 1
          and host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) last_over_time(pvestack_host_maintenance_requested[1h]) == 1
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: A host was shut down and has not come back.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} was shut down and has not come back, and nobody has
            asked for its maintenance.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostnotback

      - alert: PvestackHostMaintenanceLong
        expr: host:pvestack_host_maintenance:last == 1
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: A host has been in maintenance for hours.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} has been in HA maintenance for over six hours, which
            silences the alerts on it and on its guests.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostmaintenancelong

      # The exporter drops statistics that are too old, so an online host without them has stopped writing.
      - alert: PvestackHostStatisticsStalled
        expr: |
          min by (pve_cluster, pve_host) (pvestack_host_state{state="online"}) == 1
          unless on (pve_cluster, pve_host) pvestack_host_cpu_usage_cores
          unless host:pvestack_host_maintenance:last == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A host has stopped writing statistics.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is online but writes no statistics, so the state of
            its guests is unknown.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhoststatisticsstalled

      # A host can be fenced and back before PvestackHostOffline fires, so look back.
      - alert: PvestackHostFenced
        expr: |
          max by (pve_cluster, pve_host) (max_over_time(pvestack_host_ha_state{state="fence"}[10m]))
          unless host:pvestack_host_maintenance:last == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: HA has fenced a host.
          description: HA fenced host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} within the last 10 minutes.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostfenced

      # Before PVE 9 a host reports no pressure, so CPU use and iowait stand in. The check host_pressure has the same figures.
      - alert: PvestackHostPressure
        expr: |
          (
            max by (pve_cluster, pve_host, resource) (avg_over_time(pvestack_host_pressure_ratio{resource="memory", stall="some"}[5m])) > 0.1
            or
            max by (pve_cluster, pve_host, resource) (avg_over_time(pvestack_host_pressure_ratio{resource=~"cpu|io", stall="some"}[5m])) > 0.4
            or
            (
              label_replace(
                max by (pve_cluster, pve_host) (avg_over_time(pvestack_host_cpu_usage_cores[5m]) / pvestack_host_cpu_capacity_cores) > 0.9,
                "resource", "cpu", "", ""
              )
              or
              label_replace(max by (pve_cluster, pve_host) (avg_over_time(pvestack_host_cpu_iowait_ratio[5m])) > 0.2, "resource", "io", "", "")
            )
            unless on (pve_cluster, pve_host) last_over_time(pvestack_host_pressure_ratio[5m])
          )
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Tasks on a host are stalled on a resource.
          description: >-
            {{- $cluster := printf "{pve_cluster=%q}" $labels.pve_cluster }}
            {{- $host := printf "{pve_cluster=%q, pve_host=%q}" $labels.pve_cluster $labels.pve_host }}
            {{- if printf "last_over_time(pvestack_host_pressure_ratio%s[5m])" $host | query -}}
            Tasks on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} wait for {{ $labels.resource }}
            {{ $value | humanizePercentage }} of the time.
            {{- else -}}
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} spends {{ $value | humanizePercentage }} of its CPU time
            {{ if eq $labels.resource "cpu" }}at work{{ else }}waiting for I/O{{ end }}.
            {{- end }}
            {{- $use := printf "avg_over_time(pvestack_guest_cpu_usage_cores%s[5m])" $cluster }}
            {{- if eq $labels.resource "memory" }}{{ $use = print "pvestack_guest_memory_usage_bytes" $cluster }}{{ end }}
            {{- if eq $labels.resource "io" }}
            {{- $use = printf "rate(pvestack_guest_disk_read_bytes_total%s[5m]) + rate(pvestack_guest_disk_written_bytes_total%[1]s[5m])" $cluster }}
            {{- end }}
            {{- with printf "sort_desc(topk(3, group by (vmid, name) (guest:pvestack_guest_info:last_seen%s) * on (vmid) group_left () max by (vmid) (%s) > 0))" $host $use | query }} Busiest:
            {{- range $i, $guest := . }}{{ if $i }},{{ end }} {{ or $guest.Labels.name "guest" }} ({{ $guest.Labels.vmid }}) with
            {{ if eq $labels.resource "cpu" }}{{ printf "%.1f" $guest.Value }} cores{{ else }}{{ humanize1024 $guest.Value }}B{{ end }}
            {{- if eq $labels.resource "io" }}/s{{ end }}{{ end }}.{{ end }}
            {{- $waits := printf "avg_over_time(pvestack_guest_pressure_ratio{pve_cluster=%q, resource=%q, stall='some'}[5m])" $labels.pve_cluster $labels.resource }}
            {{- with printf "node:pvestack_placement_info:last_seen%s unless on (vmid) (max by (vmid) (%s) < 0.05 or pvestack_guest_running%s == 0)" $host $waits $cluster | query | sortByLabel "node" }} Kubernetes nodes that it slows:
            {{- range $i, $node := . }}{{ if lt $i 30 }}{{ if $i }},{{ end }} {{ $node.Labels.node }}{{ end }}{{ end }}
            {{- if gt (len .) 30 }} and more, {{ len . }} in all{{ end }}.{{ end }}
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostpressure

      - alert: PvestackHostOvercommitted
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_memory_promised_ratio) > 1
          unless host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A host has promised more memory than it has.
          description: >-
            The VMs on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} may use {{ $value | humanizePercentage }}
            of its memory, and ballooning cannot take that back.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostovercommitted

      # Nobody freezes a VM this way on purpose, so neither onboot nor maintenance matters.
      - alert: PvestackGuestIOError
        expr: |
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) pvestack_guest_state{state="io-error"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: An I/O error has frozen a VM.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} is frozen by an I/O error.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackguestioerror

      - alert: PvestackGuestHAFailed
        expr: |
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) pvestack_guest_ha_state{state=~"error|fence|recovery"}
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: HA cannot bring a guest back.
          description: >-
            HA has guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} in state error, fence or recovery.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackguesthafailed

      # A guest in an unknown state counts only on an offline host. On one that is just silent, it most likely runs.
      - alert: PvestackGuestDown
        expr: |
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (
            guest:pvestack_guest_info:last_seen
            and on (pve_cluster, vmid) (
              pvestack_guest_running == 0
              unless on (pve_cluster, vmid) pvestack_guest_lock{lock=~"backup|create|migrate|rollback|suspended|suspending"}
            )
            or
            guest:pvestack_guest_info:last_seen
            and on (pve_cluster, pve_host) pvestack_host_state{state="offline"} == 1
          )
          and on (pve_cluster, vmid) pvestack_guest_expected_running == 1
          unless on (pve_cluster, vmid) pvestack_guest_running == 1
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A guest that should run does not.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} should run and does not.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackguestdown

      # A task that dies leaves its lock, and PvestackGuestDown passes over a locked guest. Hibernation is meant to last.
      - alert: PvestackGuestLockStale
        expr: |
          group by (pve_cluster, vmid, lock) (pvestack_guest_lock{lock!="suspended"})
          * on (pve_cluster, vmid) group_left (name, pve_host, pool, tags)
          topk by (pve_cluster, vmid) (1, group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen))
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 12h
        labels:
          severity: warning
        annotations:
          summary: A guest has been locked for half a day.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} has had the lock {{ $labels.lock }} for over 12 hours, so it cannot be started, moved or backed up.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackguestlockstale

      # It has no pve_host, so a migration does not start it anew.
      - alert: PvestackGuestNotBackedUp
        expr: |
          group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) max by (pve_cluster, vmid) (pvestack_guest_backup_scheduled) == 0
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
        for: 6h
        labels:
          severity: info
        annotations:
          summary: No backup job covers a guest.
          description: >-
            No enabled backup job covers guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of
            {{ $labels.pve_cluster }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackguestnotbackedup

      - alert: PvestackReplicationFailing
        expr: |
          group by (pve_cluster, vmid, replication_job, pve_host, target_host) (pvestack_replication_info)
          * on (pve_cluster, vmid) group_left (name, pool, tags)
          topk by (pve_cluster, vmid) (1, group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen))
          and on (pve_cluster, replication_job) pvestack_replication_consecutive_failures > 0
          and on (pve_cluster, replication_job) pvestack_replication_enabled == 1
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          # A target that is away explains the failure, and has an alert of its own if it needs one.
          unless on (pve_cluster, target_host) label_replace(
            host:pvestack_host_maintenance:last == 1 or pvestack_host_state{state="offline"} == 1,
            "target_host", "$1", "pve_host", "(.*)"
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A replication job keeps failing.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} fails to
            replicate from host {{ $labels.pve_host }} to {{ $labels.target_host }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackreplicationfailing

      # A job that nothing starts never fails. The file reader does not know when it is due, so there it has a week.
      - alert: PvestackReplicationStalled
        expr: |
          group by (pve_cluster, vmid, replication_job, pve_host, target_host) (pvestack_replication_info)
          * on (pve_cluster, vmid) group_left (name, pool, tags)
          topk by (pve_cluster, vmid) (1, group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen))
          and on (pve_cluster, replication_job) time() > (
            max by (pve_cluster, replication_job) (pvestack_replication_next_sync_timestamp_seconds) + 3 * 3600
            or
            max by (pve_cluster, replication_job) (pvestack_replication_last_sync_timestamp_seconds) + 7 * 86400
          )
          and on (pve_cluster, replication_job) pvestack_replication_enabled == 1
          unless on (pve_cluster, replication_job) pvestack_replication_consecutive_failures > 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, target_host) label_replace(host:pvestack_host_maintenance:last == 1, "target_host", "$1", "pve_host", "(.*)")
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A replication job does not run.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} is hours late in
            replicating from host {{ $labels.pve_host }} to {{ $labels.target_host }}, though no run has failed.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackreplicationstalled

      - alert: PvestackStorageFilling
        expr: |
          storage:pvestack_storage_usage:ratio > 0.8
          and predict_linear(storage:pvestack_storage_usage:ratio[1d], 4 * 86400) > 1
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A storage will be full within four days.
          description: >-
            Storage {{ $labels.storage }} {{ with $labels.pve_host }}on host {{ . }} {{ end }}of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full, and at the last day's pace fills up within four days.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackstoragefilling

      # This and the next have the figures of the check storage_full.
      - alert: PvestackStorageLowOnSpace
        expr: |
          storage:pvestack_storage_usage:ratio >= 0.85
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A storage is low on space.
          description: >-
            Storage {{ $labels.storage }} {{ with $labels.pve_host }}on host {{ . }} {{ end }}of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackstoragelowonspace

      - alert: PvestackStorageAlmostFull
        expr: |
          storage:pvestack_storage_usage:ratio >= 0.95
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A storage is almost full.
          description: >-
            Storage {{ $labels.storage }} {{ with $labels.pve_host }}on host {{ . }} {{ end }}of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackstoragealmostfull

      # A shared storage that several hosts have lost is one alert, without pve_host.
      - alert: PvestackStorageInactive
        expr: |
          count by (pve_cluster, storage) (
            storage:pvestack_storage_active:inactive and on (pve_cluster, storage) pvestack_storage_info{shared="true"}
          ) > 1
          or on (pve_cluster, storage) storage:pvestack_storage_active:inactive
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A host cannot use a storage.
          description: >-
            {{ with $labels.pve_host }}Host {{ . }}{{ else }}Hosts
            {{- range $i, $host := printf "storage:pvestack_storage_active:inactive{pve_cluster=%q, storage=%q}" $labels.pve_cluster $labels.storage | query | sortByLabel "pve_host" }}
            {{- if $i }},{{ end }} {{ $host.Labels.pve_host }}{{ end }}{{ end }}
            of {{ $labels.pve_cluster }} cannot use storage {{ $labels.storage }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackstorageinactive
