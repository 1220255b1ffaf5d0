# What HA would do, and whether it would act at all. Needs recording.rules.yml.
groups:
  - name: pvestack-ha
    rules:
      - alert: PvestackHADisarmed
        expr: |
          max by (pve_cluster) (pvestack_cluster_ha_armed) == 0
          and on (pve_cluster) pvestack_cluster_ha_resources > 0
          unless on (pve_cluster) pvestack_accepted_finding{check="ha_disarmed"}
          unless on () setting:pvestack_alert_off{alert="PvestackHADisarmed"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: HA is disarmed.
          description: HA is disarmed in {{ $labels.pve_cluster }}, so it would recover no guest from a host that fails.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhadisarmed'

      # An agent that was stopped leaves the mode restart behind. One that died has its last sign of life before the manager's.
      - alert: PvestackHAAgentStopped
        expr: |
          group by (pve_cluster, pve_host) (
            pvestack_host_ha_lrm_info{mode="restart"}
            or
            max by (pve_cluster, pve_host) (pvestack_host_ha_lrm_timestamp_seconds) + 60
            < on (pve_cluster) group_left () max by (pve_cluster) (pvestack_cluster_ha_manager_timestamp_seconds)
          )
          and on (pve_cluster, pve_host) min by (pve_cluster, pve_host) (pvestack_host_state{state="online"}) == 1
          and on (pve_cluster) pvestack_cluster_ha_resources > 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="ha_agent_stopped"}
          unless on () setting:pvestack_alert_off{alert="PvestackHAAgentStopped"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: HA's agent does not run on a host.
          description: >-
            pve-ha-lrm does not run on host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}, so the guests that HA sends there do not start.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhaagentstopped'

      # Disarmed HA and a lost quorum leave every guest stuck, and have alerts of their own.
      - alert: PvestackHostLossLeavesGuestsStuck
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_loss_guests{fate="stuck"}) > 0
          unless on (pve_cluster) pvestack_cluster_ha_armed == 0
          unless on (pve_cluster) pvestack_cluster_quorate == 0
          unless on (pve_cluster, pve_host) pvestack_host_loss_quorum_survives == 0
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          # Each guest is a finding of its own, and all must be accepted.
          unless on (pve_cluster, pve_host) (
            count by (pve_cluster, pve_host) (group by (pve_cluster, pve_host, vmid) (pvestack_accepted_finding{check="loss_ha_stuck"}))
            >= max by (pve_cluster, pve_host) (pvestack_host_loss_guests{fate="stuck"})
          )
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossLeavesGuestsStuck"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: HA could not recover some guests of a host.
          description: >-
            Without host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}, HA could not start {{ $value }} of its
            guests elsewhere.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossleavesguestsstuck'

      # Where even the sum does not fit, PvestackHostLossLeavesNoRoomForGuests says so.
      - alert: PvestackHostLossOverfillsAnother
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_loss_ha_overfill_bytes) > 0
          unless on (pve_cluster, pve_host) pvestack_host_loss_guest_headroom_bytes{guests="ha"} < 0
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="loss_ha_overfill"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossOverfillsAnother"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: After a host's loss, HA would overfill another host's memory.
          description: >-
            Without host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}, the hosts that HA would choose for its
            guests would lack {{ $value | humanize1024 }}B of memory.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossoverfillsanother'
