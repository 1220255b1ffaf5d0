rule_files: [../recording.rules.yml, ../placement.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-placement]

tests:
  # Host pve3 goes into maintenance at 40m.
  - name: everything depends on one of three hosts
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1"}', values: 1x40}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2"}', values: 1x40}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve3"}', values: 1x40}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve3"}', values: 0x39 1}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="cp1", pve_cluster="lab", pve_host="pve1", vmid="101"}', values: 1x40}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="cp2", pve_cluster="lab", pve_host="pve1", vmid="102"}', values: 1x40}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="cp3", pve_cluster="lab", pve_host="pve2", vmid="103"}', values: 1x40}
      - {series: 'pvestack_node_role{kube_cluster="prod", node="cp1", role="control-plane"}', values: 1x40}
      - {series: 'pvestack_node_role{kube_cluster="prod", node="cp2", role="control-plane"}', values: 1x40}
      - {series: 'pvestack_node_role{kube_cluster="prod", node="cp3", role="control-plane"}', values: 1x40}
      - {series: 'pvestack_host_loss_quorum_survives{pve_cluster="lab", pve_host="pve1"}', values: 0x40}
      - {series: 'pvestack_host_loss_quorum_survives{pve_cluster="lab", pve_host="pve2"}', values: 1x40}
      - {series: 'pvestack_placement_control_plane_nodes{kube_cluster="prod", pve_cluster="lab", pve_host="pve1"}', values: 2x40}
      - {series: 'pvestack_placement_control_plane_nodes{kube_cluster="prod", pve_cluster="lab", pve_host="pve2"}', values: 1x40}
      - {series: 'pvestack_host_loss_control_plane_survives{kube_cluster="prod", pve_cluster="lab", pve_host="pve1"}', values: 0x40}
      - {series: 'pvestack_host_loss_control_plane_survives{kube_cluster="prod", pve_cluster="lab", pve_host="pve2"}', values: 1x40}
      - {series: 'pvestack_host_loss_workload_down{kube_cluster="prod", pve_cluster="lab", pve_host="pve1", namespace="shop", workload_kind="Deployment", workload="cart"}', values: 1x40}
      - {series: 'pvestack_host_loss_pods{kube_cluster="prod", pve_cluster="lab", pve_host="pve1", fate="pending", reason="resources", instance="a"}', values: 1x40}
      - {series: 'pvestack_host_loss_pods{kube_cluster="prod", pve_cluster="lab", pve_host="pve1", fate="pending", reason="resources", instance="b"}', values: 1x40}
      - {series: 'pvestack_host_loss_pods{kube_cluster="prod", pve_cluster="lab", pve_host="pve1", fate="may_move", reason="resources"}', values: 2x40}
      - {series: 'pvestack_host_loss_pods{kube_cluster="prod", pve_cluster="lab", pve_host="pve3", fate="pending", reason="resources"}', values: 1x40}
      - {series: 'pvestack_host_loss_headroom{kube_cluster="prod", pve_cluster="lab", pve_host="pve3", resource="cpu"}', values: 2x40}
      - {series: 'pvestack_host_loss_headroom{kube_cluster="prod", pve_cluster="lab", pve_host="pve3", resource="memory"}', values: -1024x40}
      # A replica that waits for its volume is normal, and the sum alone proves nothing.
      - {series: 'pvestack_host_loss_pods{kube_cluster="prod", pve_cluster="lab", pve_host="pve2", fate="pending", reason="volume"}', values: 1x40}
      - {series: 'pvestack_host_loss_headroom{kube_cluster="prod", pve_cluster="lab", pve_host="pve2", resource="cpu"}', values: -1x40}
      - {series: 'pvestack_host_loss_guest_headroom_bytes{pve_cluster="lab", pve_host="pve1", guests="ha"}', values: -1073741824x40}
      - {series: 'pvestack_host_loss_guest_headroom_bytes{pve_cluster="lab", pve_host="pve2", guests="ha"}', values: 1073741824x40}
      - {series: 'pvestack_host_loss_guest_headroom_bytes{pve_cluster="lab", pve_host="pve2", guests="all"}', values: -1073741824x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHostLossBreaksQuorum}
      - eval_time: 30m
        alertname: PvestackHostLossBreaksQuorum
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: Proxmox's quorum depends on one host.
              description: Without host pve1, cluster lab would lose its quorum.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossbreaksquorum
      - {eval_time: 29m, alertname: PvestackHostLossBreaksControlPlane}
      - eval_time: 30m
        alertname: PvestackHostLossBreaksControlPlane
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: A Kubernetes control plane depends on one host.
              description: Host pve1 of lab holds 2 members of the control plane of prod, which would lose its majority without them.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossbreakscontrolplane
      - {eval_time: 29m, alertname: PvestackHostLossStopsWorkload}
      - eval_time: 30m
        alertname: PvestackHostLossStopsWorkload
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, pve_cluster: lab, pve_host: pve1, namespace: shop, workload_kind: Deployment, workload: cart}
            exp_annotations:
              summary: All pods of a workload are on one host.
              description: Deployment shop/cart in prod serves only from host pve1 of lab.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossstopsworkload
      - {eval_time: 29m, alertname: PvestackHostLossLeavesNoRoomForPods}
      - eval_time: 30m
        alertname: PvestackHostLossLeavesNoRoomForPods
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: The pods of a host would not fit elsewhere.
              description: Without host pve1 of lab, the nodes of prod would lack the resources for up to 3 of its pods.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossleavesnoroomforpods
          - exp_labels: {severity: warning, kube_cluster: prod, pve_cluster: lab, pve_host: pve3, resource: memory}
            exp_annotations:
              summary: The pods of a host would not fit elsewhere.
              description: Without host pve3 of lab, the nodes of prod would lack the memory for up to 1 of its pods.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossleavesnoroomforpods
      - {eval_time: 29m, alertname: PvestackHostLossLeavesNoRoomForGuests}
      - eval_time: 30m
        alertname: PvestackHostLossLeavesNoRoomForGuests
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1}
            exp_annotations:
              summary: The HA guests of a host would not fit elsewhere.
              description: Without host pve1, the other hosts of lab would lack 1GiB of memory for its HA guests.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossleavesnoroomforguests
    promql_expr_test:
      - {eval_time: 40m, expr: ALERTS}

  - name: nothing can be done on a standalone host
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="solo", pve_host="solo"}', values: 1x40}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="cp1", pve_cluster="solo", pve_host="solo", vmid="101"}', values: 1x40}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="cp2", pve_cluster="solo", pve_host="solo", vmid="102"}', values: 1x40}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="cp3", pve_cluster="solo", pve_host="solo", vmid="103"}', values: 1x40}
      - {series: 'pvestack_node_role{kube_cluster="prod", node="cp1", role="etcd"}', values: 1x40}
      - {series: 'pvestack_node_role{kube_cluster="prod", node="cp2", role="etcd"}', values: 1x40}
      - {series: 'pvestack_node_role{kube_cluster="prod", node="cp3", role="etcd"}', values: 1x40}
      - {series: 'pvestack_host_loss_quorum_survives{pve_cluster="solo", pve_host="solo"}', values: 0x40}
      - {series: 'pvestack_placement_control_plane_nodes{kube_cluster="prod", pve_cluster="solo", pve_host="solo"}', values: 3x40}
      - {series: 'pvestack_host_loss_control_plane_survives{kube_cluster="prod", pve_cluster="solo", pve_host="solo"}', values: 0x40}
      - {series: 'pvestack_host_loss_workload_down{kube_cluster="prod", pve_cluster="solo", pve_host="solo", workload="cart"}', values: 1x40}
      - {series: 'pvestack_host_loss_pods{kube_cluster="prod", pve_cluster="solo", pve_host="solo", fate="pending", reason="resources"}', values: 4x40}
      - {series: 'pvestack_host_loss_guest_headroom_bytes{pve_cluster="solo", pve_host="solo", guests="ha"}', values: -1024x40}
    promql_expr_test:
      - {eval_time: 40m, expr: ALERTS}

  - name: nothing can be done for a cluster of one node, however many hosts there are
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1"}', values: 1x40}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2"}', values: 1x40}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve3"}', values: 1x40}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="cp1", pve_cluster="lab", pve_host="pve1", vmid="101"}', values: 1x40}
      - {series: 'pvestack_node_role{kube_cluster="prod", node="cp1", role="control-plane"}', values: 1x40}
      - {series: 'pvestack_placement_control_plane_nodes{kube_cluster="prod", pve_cluster="lab", pve_host="pve1"}', values: 1x40}
      - {series: 'pvestack_host_loss_control_plane_survives{kube_cluster="prod", pve_cluster="lab", pve_host="pve1"}', values: 0x40}
      - {series: 'pvestack_host_loss_workload_down{kube_cluster="prod", pve_cluster="lab", pve_host="pve1", workload="cart"}', values: 1x40}
      - {series: 'pvestack_host_loss_pods{kube_cluster="prod", pve_cluster="lab", pve_host="pve1", fate="pending", reason="resources"}', values: 4x40}
    promql_expr_test:
      - {eval_time: 40m, expr: ALERTS}

  - name: a node's guest gets a balloon floor
    input_series:
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="w1", pve_cluster="lab", pve_host="pve1", vmid="111"}', values: 1x40}
      - {series: 'pvestack_node_memory_unbacked_bytes{kube_cluster="prod", node="w1"}', values: 0x4 8589934592x35}
    alert_rule_test:
      - {eval_time: 34m, alertname: PvestackNodeMemoryUnbacked}
      - eval_time: 35m
        alertname: PvestackNodeMemoryUnbacked
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, node: w1, pve_cluster: lab, pve_host: pve1, vmid: 111}
            exp_annotations:
              summary: A node offers memory that its guest may not have.
              description: Node w1 of prod advertises 8GiB more memory than guest 111 on host pve1 is guaranteed.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknodememoryunbacked

  - name: a node stays Ready on a stopped guest
    input_series:
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="w1", pve_cluster="lab", pve_host="pve1", vmid="111"}', values: 1x15}
      - {series: 'pvestack_node_ready_on_stopped_guest{kube_cluster="prod", node="w1"}', values: 1x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackNodeReadyOnStoppedGuest}
      - eval_time: 15m
        alertname: PvestackNodeReadyOnStoppedGuest
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, node: w1, pve_cluster: lab, pve_host: pve1, vmid: 111}
            exp_annotations:
              summary: A node is Ready although its guest does not run.
              description: >-
                Node w1 of prod is Ready, but guest 111 on host pve1 does not run. The node is probably matched to the wrong guest.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknodereadyonstoppedguest

  - name: a zone label is stale, which counts only once the maintenance has ended
    input_series:
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="w1", pve_cluster="lab", pve_host="pve1", vmid="111"}', values: 1x70}
      - {series: 'pvestack_node_zone_stale{kube_cluster="prod", node="w1", zone="pve2"}', values: 1x70}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 1x9 0x60}
    alert_rule_test:
      - {eval_time: 69m, alertname: PvestackNodeZoneStale}
      - eval_time: 70m
        alertname: PvestackNodeZoneStale
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, node: w1, pve_cluster: lab, pve_host: pve1, vmid: 111, zone: pve2}
            exp_annotations:
              summary: A node's zone label names the wrong host.
              description: Node w1 of prod runs on host pve1, but the scheduler takes it to be on pve2.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknodezonestale

  - name: an unknown answer names its gap, and a gap beside a known answer is no alert
    input_series:
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="online"}', values: 1x60}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve2", state="online"}', values: 1x60}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve3", state="online"}', values: 1x60}
      - {series: 'pvestack_host_loss_verdict{pve_cluster="lab", pve_host="pve1", verdict="unknown"}', values: 1x60}
      - {series: 'pvestack_host_loss_verdict{pve_cluster="lab", pve_host="pve2", verdict="unknown"}', values: 1x60}
      - {series: 'pvestack_host_loss_verdict{pve_cluster="lab", pve_host="pve3", verdict="unknown"}', values: 0x60}
      - {series: 'pvestack_host_loss_not_checked{pve_cluster="lab", pve_host="pve1", what="replicas"}', values: 1x60}
      - {series: 'pvestack_host_loss_not_checked{pve_cluster="lab", pve_host="pve1", what="kubernetes"}', values: 1x60}
      - {series: 'pvestack_host_loss_not_checked{pve_cluster="lab", pve_host="pve2", what="kubernetes"}', values: 1x60}
      - {series: 'pvestack_host_loss_not_checked{pve_cluster="lab", pve_host="pve3", what="replicas"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 59m, alertname: PvestackHostLossUnknown}
      - eval_time: 1h
        alertname: PvestackHostLossUnknown
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, what: replicas}
            exp_annotations:
              summary: It is not known whether a host can go down.
              description: >-
                For an hour it has been unknown whether host pve1 of lab can go down. This was not checked: replicas.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossunknown
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve2}
            exp_annotations:
              summary: It is not known whether a host can go down.
              description: For an hour it has been unknown whether host pve2 of lab can go down. The host's report says why.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossunknown

  - name: all copies of a volume are on one host
    input_series:
      - {series: 'kube_cluster:pvestack_possible_hosts:count{kube_cluster="prod"}', values: 3x30}
      - series: 'pvestack_host_loss_volume_down{kube_cluster="prod", pve_cluster="lab", pve_host="pve1", namespace="shop", claim="db"}'
        values: 1x30
      - series: 'pvestack_host_loss_volume_down{kube_cluster="lone", pve_cluster="lab", pve_host="pve1", namespace="shop", claim="db"}'
        values: 1x30
    alert_rule_test:
      - {eval_time: 29m, alertname: PvestackHostLossStopsVolume}
      - eval_time: 30m
        alertname: PvestackHostLossStopsVolume
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, pve_cluster: lab, pve_host: pve1, namespace: shop, claim: db}
            exp_annotations:
              summary: All copies of a volume are on one host.
              description: The volume of claim shop/db in prod would be out of reach without host pve1 of lab.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackhostlossstopsvolume
