rule_files: [../recording.rules.yml, ../ha.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-ha]

tests:
  # HA is armed again at 40m. Cluster "empty" has no HA guest.
  - name: disarmed HA, seen by two exporters
    input_series:
      - {series: 'pvestack_cluster_ha_armed{pve_cluster="lab", instance="a"}', values: 0x39 1}
      - {series: 'pvestack_cluster_ha_armed{pve_cluster="lab", instance="b"}', values: 0x39 1}
      - {series: 'pvestack_cluster_ha_resources{pve_cluster="lab"}', values: 2x40}
      - {series: 'pvestack_host_loss_guests{pve_cluster="lab", pve_host="pve1", fate="stuck"}', values: 2x40}
      - {series: 'pvestack_cluster_ha_armed{pve_cluster="empty"}', values: 0x40}
      - {series: 'pvestack_cluster_ha_resources{pve_cluster="empty"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHADisarmed}
      - eval_time: 30m
        alertname: PvestackHADisarmed
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab}
            exp_annotations:
              summary: HA is disarmed.
              description: HA is disarmed in lab, so it would recover no guest from a host that fails.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhadisarmed
      - {eval_time: 35m, alertname: PvestackHostLossLeavesGuestsStuck}
      - {eval_time: 40m, alertname: PvestackHADisarmed}

  # Host pve3 goes into maintenance at 40m. Other alerts cover pve2, and the cluster "split".
  - name: guests that HA cannot start, or has no room for
    input_series:
      - {series: 'pvestack_cluster_ha_armed{pve_cluster="lab"}', values: 1x40}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve3"}', values: 1x40}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve3"}', values: 0x39 1}
      - {series: 'pvestack_host_loss_guests{pve_cluster="lab", pve_host="pve1", fate="stuck", instance="a"}', values: 2x40}
      - {series: 'pvestack_host_loss_guests{pve_cluster="lab", pve_host="pve1", fate="stuck", instance="b"}', values: 2x40}
      - {series: 'pvestack_host_loss_guests{pve_cluster="lab", pve_host="pve2", fate="stuck"}', values: 1x40}
      - {series: 'pvestack_host_loss_quorum_survives{pve_cluster="lab", pve_host="pve2"}', values: 0x40}
      - {series: 'pvestack_host_loss_guests{pve_cluster="lab", pve_host="pve3", fate="stuck"}', values: 0x40}
      - {series: 'pvestack_host_loss_guests{pve_cluster="lab", pve_host="pve3", fate="stops"}', values: 4x40}
      - {series: 'pvestack_host_loss_guests{pve_cluster="split", pve_host="pve1", fate="stuck"}', values: 1x40}
      - {series: 'pvestack_cluster_quorate{pve_cluster="split"}', values: 0x40}
      - {series: 'pvestack_host_loss_ha_overfill_bytes{pve_cluster="lab", pve_host="pve1"}', values: 2147483648x40}
      - {series: 'pvestack_host_loss_guest_headroom_bytes{pve_cluster="lab", pve_host="pve1", guests="ha"}', values: 1073741824x40}
      - {series: 'pvestack_host_loss_guest_headroom_bytes{pve_cluster="lab", pve_host="pve1", guests="all"}', values: -1073741824x40}
      - {series: 'pvestack_host_loss_ha_overfill_bytes{pve_cluster="lab", pve_host="pve2"}', values: 2147483648x40}
      - {series: 'pvestack_host_loss_guest_headroom_bytes{pve_cluster="lab", pve_host="pve2", guests="ha"}', values: -1073741824x40}
      - {series: 'pvestack_host_loss_ha_overfill_bytes{pve_cluster="lab", pve_host="pve3"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHostLossLeavesGuestsStuck}
      - eval_time: 30m
        alertname: PvestackHostLossLeavesGuestsStuck
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: HA could not recover some guests of a host.
              description: Without host pve1 of lab, HA could not start 2 of its guests elsewhere.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossleavesguestsstuck
      - {eval_time: 40m, alertname: PvestackHostLossLeavesGuestsStuck}
      - {eval_time: 29m, alertname: PvestackHostLossOverfillsAnother}
      - eval_time: 30m
        alertname: PvestackHostLossOverfillsAnother
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: After a host's loss, HA would overfill another host's memory.
              description: Without host pve1 of lab, the hosts that HA would choose for its guests would lack 2GiB of memory.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossoverfillsanother
      - {eval_time: 40m, alertname: PvestackHostLossOverfillsAnother}
      - {eval_time: 30m, alertname: PvestackHADisarmed}

  - name: one agent is stopped, one is silent, and one is a minute behind
    input_series:
      - {series: 'pvestack_cluster_ha_resources{pve_cluster="lab"}', values: 1x10}
      - {series: 'pvestack_cluster_ha_manager_timestamp_seconds{pve_cluster="lab"}', values: 1000+60x10}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="online"}', values: 1x10}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2", state="online"}', values: 1x10}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve3", state="online"}', values: 1x10}
      - {series: 'pvestack_host_ha_lrm_info{pve_cluster="lab", pve_host="pve1", mode="restart"}', values: 1x10}
      - {series: 'pvestack_host_ha_lrm_timestamp_seconds{pve_cluster="lab", pve_host="pve2"}', values: 900x10}
      - {series: 'pvestack_host_ha_lrm_timestamp_seconds{pve_cluster="lab", pve_host="pve3"}', values: 940+60x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackHAAgentStopped}
      - eval_time: 10m
        alertname: PvestackHAAgentStopped
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: HA's agent does not run on a host.
              description: pve-ha-lrm does not run on host pve1 of lab, so the guests that HA sends there do not start.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhaagentstopped
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve2}
            exp_annotations:
              summary: HA's agent does not run on a host.
              description: pve-ha-lrm does not run on host pve2 of lab, so the guests that HA sends there do not start.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhaagentstopped
