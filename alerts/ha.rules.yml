# What HA would do, and whether it would act at all. Needs recording.rules.yml.
groups:
  - name: pvestack-ha
    rules:
      - alert: PvestackHADisarmed
        expr: |
          max by (pve_cluster) (pvestack_cluster_ha_armed) == 0
          and on (pve_cluster) pvestack_cluster_ha_resources > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: HA is disarmed.
          description: HA is disarmed in {{ $labels.pve_cluster }}, so it would recover no guest from a host that fails.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/ha.md#pvestackhadisarmed

      # Disarmed HA and a lost quorum leave every guest stuck, and have alerts of their own.
      - alert: PvestackHostLossLeavesGuestsStuck
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_loss_guests{fate="stuck"}) > 0
          unless on (pve_cluster) pvestack_cluster_ha_armed == 0
          unless on (pve_cluster) pvestack_cluster_quorate == 0
          unless on (pve_cluster, pve_host) pvestack_host_loss_quorum_survives == 0
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: HA could not recover some guests of a host.
          description: >-
            Without host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}, HA could not start {{ $value }} of its
            guests elsewhere.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/ha.md#pvestackhostlossleavesguestsstuck

      # Where even the sum does not fit, PvestackHostLossLeavesNoRoomForGuests says so.
      - alert: PvestackHostLossOverfillsAnother
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_loss_ha_overfill_bytes) > 0
          unless on (pve_cluster, pve_host) pvestack_host_loss_guest_headroom_bytes{guests="ha"} < 0
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: HA would send a host more guests than it has memory for.
          description: >-
            Without host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}, the hosts that HA would choose for its
            guests would lack {{ $value | humanize1024 }}B of memory.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/ha.md#pvestackhostlossoverfillsanother
