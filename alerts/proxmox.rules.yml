# Hosts, guests and storages. Needs recording.rules.yml.
#
# What follows from a dead host waits longer than PvestackHostOffline, so that the inhibition is there first.
groups:
  - name: pvestack-proxmox
    rules:
      # An exporter on a host that is cut off sees no quorum. That is a lost host, as long as another exporter sees one.
      - alert: PvestackQuorumLost
        expr: |
          max by (pve_cluster) (pvestack_cluster_quorate) == 0
          unless on (pve_cluster) pvestack_accepted_finding{check="quorum_lost"}
          unless on () setting:pvestack_alert_off{alert="PvestackQuorumLost"}
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: A Proxmox cluster has no quorum.
          description: >-
            Cluster {{ $labels.pve_cluster }} has no quorum: no guest can be started or changed, and hosts with HA
            guests reboot themselves.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackquorumlost'

      - alert: PvestackQDeviceDisconnected
        expr: |
          min by (pve_cluster) (pvestack_cluster_qdevice_connected) == 0
          unless on (pve_cluster) pvestack_accepted_finding{check="qdevice_disconnected"}
          unless on () setting:pvestack_alert_off{alert="PvestackQDeviceDisconnected"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A QDevice gives no vote.
          description: The QDevice of {{ $labels.pve_cluster }} is not connected, so the cluster has one vote less to spare.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackqdevicedisconnected'

      # The API shows a QDevice whose daemon is dead as none at all. Only a cluster with even votes is likely to have one.
      - alert: PvestackQDeviceMissing
        expr: |
          max by (pve_cluster) (pvestack_cluster_host_votes) % 2 == 0
          unless on (pve_cluster) pvestack_cluster_qdevice_configured
          unless on (pve_cluster) pvestack_accepted_finding{check="qdevice_missing"}
          unless on () setting:pvestack_alert_off{alert="PvestackQDeviceMissing"}
        for: 30m
        labels:
          severity: info
        annotations:
          summary: A cluster has an even number of votes, and no QDevice answers.
          description: >-
            Cluster {{ $labels.pve_cluster }} has an even number of votes, and no QDevice answers. If one is configured,
            its daemon is dead.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackqdevicemissing'

      # It keeps firing while the guests boot, or their alerts would be let through as the host returns.
      - alert: PvestackHostOffline
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_state{state="offline"}) == 1
          unless host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_offline"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostOffline"}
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
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostoffline'

      # With shutdown_policy=migrate, any clean shutdown puts a host into maintenance, which silences the alert above.
      - alert: PvestackHostNotBack
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_state{state="offline"}) == 1
          and host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) last_over_time(pvestack_host_maintenance_requested[1h]) == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_maintenance"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostNotBack"}
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: A host was shut down and has not come back.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} was shut down and has not come back, and nobody has
            asked for its maintenance.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostnotback'

      # This one is for programs such as kured, which wait while an alert fires. The example config tells nobody of it.
      - alert: PvestackHostAway
        expr: |
          group by (pve_cluster, pve_host) (pvestack_host_state{state!="online"} == 1 or host:pvestack_host_maintenance:last == 1)
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check=~"host_offline|host_unknown|host_maintenance"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostAway"}
        labels:
          severity: none
        annotations:
          summary: A host is down or in HA maintenance.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is down or in HA maintenance, so nothing else should reboot now.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostaway'

      - alert: PvestackHostMaintenanceLong
        expr: |
          host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_maintenance"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostMaintenanceLong"}
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: A host has been in maintenance for hours.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} has been in HA maintenance for over six hours, which
            silences the alerts on it and on its guests.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostmaintenancelong'

      # The exporter drops statistics that are too old, so an online host without them has stopped writing.
      - alert: PvestackHostStatisticsStalled
        expr: |
          min by (pve_cluster, pve_host) (pvestack_host_state{state="online"}) == 1
          unless on (pve_cluster, pve_host) pvestack_host_cpu_usage_cores
          unless host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_silent"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostStatisticsStalled"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A host has stopped writing statistics.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is online but writes no statistics, so the state of
            its guests is unknown.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhoststatisticsstalled'

      - alert: PvestackHostUnreadable
        expr: |
          group by (pve_cluster, pve_host) (pvestack_host_unreadable)
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_unreadable"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostUnreadable"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An online host does not answer API calls.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} is online, but does not answer the calls for
            {{- $host := printf "{pve_cluster=%q, pve_host=%q}" $labels.pve_cluster $labels.pve_host }}
            {{- $parts := printf "group by (part) (pvestack_host_unreadable%s)" $host }}
            {{- range $i, $part := query $parts | sortByLabel "part" }}{{ if $i }},{{ end }} {{ $part.Labels.part }}{{ end }}.
            The alerts that need those are blind there.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostunreadable'

      # A host can be fenced and back before PvestackHostOffline fires, so look back.
      - alert: PvestackHostFenced
        expr: |
          max by (pve_cluster, pve_host) (max_over_time(pvestack_host_ha_state{state="fence"}[10m]))
          unless host:pvestack_host_maintenance:last == 1
          unless on () setting:pvestack_alert_off{alert="PvestackHostFenced"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: HA has fenced a host.
          description: HA fenced host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} within the last 10 minutes.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostfenced'

      # Before PVE 9 a host reports no pressure, so CPU use and iowait stand in.
      - alert: PvestackHostPressure
        expr: |
          (
            max by (pve_cluster, pve_host, resource) (avg_over_time(pvestack_host_pressure_ratio{stall="some"}[5m]))
            > on (resource) group_left () resource:pvestack_pressure_threshold:ratio
            or
            (
              label_replace(
                max by (pve_cluster, pve_host) (avg_over_time(pvestack_host_cpu_usage_cores[5m]) / pvestack_host_cpu_capacity_cores)
                > scalar(current:pvestack_threshold{name="host_cpu_usage_ratio"}),
                "resource", "cpu", "", ""
              )
              or
              label_replace(
                max by (pve_cluster, pve_host) (avg_over_time(pvestack_host_cpu_iowait_ratio[5m]))
                > scalar(current:pvestack_threshold{name="host_iowait_ratio"}),
                "resource", "io", "", ""
              )
            )
            unless on (pve_cluster, pve_host) last_over_time(pvestack_host_pressure_ratio[5m])
          )
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_pressure"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostPressure"}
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
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostpressure'

      # The ZFS cache gives way to guests, down to a 32nd of the host's memory. Before PVE 9 its size is not known.
      - alert: PvestackHostMemoryFull
        expr: |
          max by (pve_cluster, pve_host) (
            (
              pvestack_host_memory_usage_bytes - clamp_min(pvestack_host_zfs_arc_bytes - pvestack_host_memory_capacity_bytes / 32, 0)
              or
              pvestack_host_memory_usage_bytes
            )
            / pvestack_host_memory_capacity_bytes
          )
          >= scalar(current:pvestack_threshold{name="host_memory_ratio"})
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_memory_full"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostMemoryFull"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A host's memory is almost full.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} uses {{ $value | humanizePercentage }} of its memory.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostmemoryfull'

      - alert: PvestackHostOvercommitted
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_memory_promised_ratio)
          > scalar(current:pvestack_threshold{name="host_promised_memory_factor"})
          unless host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_overcommitted"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostOvercommitted"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A host's VMs may use more memory than the host has.
          description: >-
            The VMs on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} may use {{ $value | humanizePercentage }}
            of its memory, and ballooning cannot take that back.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostovercommitted'

      # Nobody freezes a VM this way on purpose, so neither onboot nor maintenance matters.
      - alert: PvestackGuestIOError
        expr: |
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) pvestack_guest_state{state="io-error"}
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="guest_io_error"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestIOError"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: An I/O error has frozen a VM.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} is frozen by an I/O error.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguestioerror'

      - alert: PvestackGuestHAFailed
        expr: |
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) pvestack_guest_ha_state{state=~"error|fence|recovery"}
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="guest_ha_failed"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestHAFailed"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: HA cannot bring a guest back.
          description: >-
            HA has guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} in state error, fence or recovery.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguesthafailed'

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
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="guest_not_running"}
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="host_offline"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestDown"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A guest that should run does not.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} should run and does not.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguestdown'

      # It waits longer than PvestackHostPressure, which inhibits it where the whole host is short.
      - alert: PvestackGuestPressure
        expr: |
          max by (pve_cluster, vmid, resource) (avg_over_time(pvestack_guest_pressure_ratio{stall="some"}[5m]))
          * on (pve_cluster, vmid) group_left (name, pve_host, pool, tags)
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          > on (resource) group_left () resource:pvestack_pressure_threshold:ratio
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="guest_pressure"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestPressure"}
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: Tasks in a guest are stalled on a resource.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} waits for {{ $labels.resource }} {{ $value | humanizePercentage }} of the time.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguestpressure'

      # Proxmox knows the use of a container's disk only. VMs have PvestackGuestFilesystemAlmostFull.
      - alert: PvestackGuestDiskAlmostFull
        expr: |
          max by (pve_cluster, vmid) (pvestack_guest_disk_usage_bytes / (pvestack_guest_disk_capacity_bytes > 0))
          * on (pve_cluster, vmid) group_left (name, pve_host, pool, tags)
          group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen)
          >= scalar(current:pvestack_threshold{name="guest_disk_ratio"})
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="guest_disk_full"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestDiskAlmostFull"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A container's root disk is almost full.
          description: >-
            The root disk of container {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} is {{ $value | humanizePercentage }} full.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguestdiskalmostfull'

      # A task that dies leaves its lock, and PvestackGuestDown passes over a locked guest. Hibernation is meant to last.
      - alert: PvestackGuestLockStale
        expr: |
          group by (pve_cluster, vmid, lock) (pvestack_guest_lock{lock!="suspended"})
          * on (pve_cluster, vmid) group_left (name, pve_host, pool, tags)
          topk by (pve_cluster, vmid) (1, group by (pve_cluster, vmid, name, pve_host, pool, tags) (guest:pvestack_guest_info:last_seen))
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="backup_lock_stale"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestLockStale"}
        for: 12h
        labels:
          severity: warning
        annotations:
          summary: A guest has been locked for half a day.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) on host {{ $labels.pve_host }} of
            {{ $labels.pve_cluster }} has had the lock {{ $labels.lock }} for over 12 hours, so it cannot be started, moved or backed up.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguestlockstale'

      # It has no pve_host, so a migration does not start it anew.
      - alert: PvestackGuestNotBackedUp
        expr: |
          group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen)
          and on (pve_cluster, vmid) max by (pve_cluster, vmid) (pvestack_guest_backup_scheduled) == 0
          unless on (pve_cluster, vmid) pvestack_guest_backup_expected == 0
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="guest_no_backup"}
          unless on () setting:pvestack_alert_off{alert="PvestackGuestNotBackedUp"}
        for: 6h
        labels:
          severity: info
        annotations:
          summary: No backup job covers a guest.
          description: >-
            No enabled backup job covers guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of
            {{ $labels.pve_cluster }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackguestnotbackedup'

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
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="replication_failing"}
          unless on () setting:pvestack_alert_off{alert="PvestackReplicationFailing"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A replication job keeps failing.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} fails to
            replicate from host {{ $labels.pve_host }} to {{ $labels.target_host }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackreplicationfailing'

      # A job that nothing starts never fails. The file reader does not know when it is due, so there it has a week.
      - alert: PvestackReplicationStalled
        expr: |
          group by (pve_cluster, vmid, replication_job, pve_host, target_host) (pvestack_replication_info)
          * on (pve_cluster, vmid) group_left (name, pool, tags)
          topk by (pve_cluster, vmid) (1, group by (pve_cluster, vmid, name, pool, tags) (guest:pvestack_guest_info:last_seen))
          and on (pve_cluster, replication_job) time() > (
            max by (pve_cluster, replication_job) (pvestack_replication_next_sync_timestamp_seconds)
            + 3600 * scalar(current:pvestack_threshold{name="replication_late_hours"})
            or
            max by (pve_cluster, replication_job) (pvestack_replication_last_sync_timestamp_seconds)
            + 86400 * scalar(current:pvestack_threshold{name="replication_idle_days"})
          )
          and on (pve_cluster, replication_job) pvestack_replication_enabled == 1
          unless on (pve_cluster, replication_job) pvestack_replication_consecutive_failures > 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, target_host) label_replace(host:pvestack_host_maintenance:last == 1, "target_host", "$1", "pve_host", "(.*)")
          unless on (pve_cluster, vmid) pvestack_accepted_finding{check="replication_stalled"}
          unless on () setting:pvestack_alert_off{alert="PvestackReplicationStalled"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A replication job does not run.
          description: >-
            Guest {{ or $labels.name "without a name" }} ({{ $labels.vmid }}) of {{ $labels.pve_cluster }} is hours late in
            replicating from host {{ $labels.pve_host }} to {{ $labels.target_host }}, though no run has failed.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackreplicationstalled'

      - alert: PvestackStorageFilling
        expr: |
          storage:pvestack_storage_usage:ratio > scalar(current:pvestack_threshold{name="storage_filling_ratio"})
          and predict_linear(storage:pvestack_storage_usage:ratio[1d], 4 * 86400) > 1
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, storage) storage:pvestack_storage_backup_server_info:measured
          unless on (pve_cluster, pve_host, storage) pvestack_accepted_finding{check="storage_full"}
          unless on () setting:pvestack_alert_off{alert="PvestackStorageFilling"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A storage will be full within four days.
          description: >-
            Storage {{ $labels.storage }} {{ with $labels.pve_host }}on host {{ . }} {{ end }}of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full, and at the last day's pace fills up within four days.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackstoragefilling'

      - alert: PvestackStorageLowOnSpace
        expr: |
          storage:pvestack_storage_usage:ratio >= scalar(current:pvestack_threshold{name="storage_warning_ratio"})
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, storage) storage:pvestack_storage_backup_server_info:measured
          unless on (pve_cluster, pve_host, storage) pvestack_accepted_finding{check="storage_full"}
          unless on () setting:pvestack_alert_off{alert="PvestackStorageLowOnSpace"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A storage is low on space.
          description: >-
            Storage {{ $labels.storage }} {{ with $labels.pve_host }}on host {{ . }} {{ end }}of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackstoragelowonspace'

      - alert: PvestackStorageAlmostFull
        expr: |
          storage:pvestack_storage_usage:ratio >= scalar(current:pvestack_threshold{name="storage_critical_ratio"})
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, storage) storage:pvestack_storage_backup_server_info:measured
          unless on (pve_cluster, pve_host, storage) pvestack_accepted_finding{check="storage_full"}
          unless on () setting:pvestack_alert_off{alert="PvestackStorageAlmostFull"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A storage is almost full.
          description: >-
            Storage {{ $labels.storage }} {{ with $labels.pve_host }}on host {{ . }} {{ end }}of {{ $labels.pve_cluster }}
            is {{ $value | humanizePercentage }} full.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackstoragealmostfull'

      # A shared storage that several hosts have lost is one alert, without pve_host.
      - alert: PvestackStorageInactive
        expr: |
          (
            count by (pve_cluster, storage) (
              storage:pvestack_storage_active:inactive and on (pve_cluster, storage) pvestack_storage_info{shared="true"}
            ) > 1
            or on (pve_cluster, storage) storage:pvestack_storage_active:inactive
          )
          # PvestackDatastoreOffline names the cause.
          unless on (pve_cluster, storage) (
            pvestack_storage_backup_server_info and on (pbs_server, datastore) pvestack_pbs_datastore_active == 0
          )
          unless on (pve_cluster, pve_host, storage) pvestack_accepted_finding{check="storage_inactive"}
          unless on () setting:pvestack_alert_off{alert="PvestackStorageInactive"}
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
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackstorageinactive'
