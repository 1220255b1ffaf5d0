# What the loss of a host would cost. Needs recording.rules.yml.
#
# The PvestackHostLoss alerts stay quiet where no arrangement could survive, as on a single host, and while a host of
# the cluster is in maintenance, which uses up the spare one on purpose.
groups:
  - name: pvestack-placement
    rules:
      - alert: PvestackHostLossBreaksQuorum
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_loss_quorum_survives) == 0
          and on (pve_cluster) pve_cluster:pvestack_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Proxmox's quorum depends on one host.
          description: Without host {{ $labels.pve_host }}, cluster {{ $labels.pve_cluster }} would lose its quorum.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostlossbreaksquorum

      # A majority outlives any one host only with three members on three hosts.
      - alert: PvestackHostLossBreaksControlPlane
        expr: |
          min by (kube_cluster, pve_cluster, pve_host) (pvestack_placement_control_plane_nodes) >= 2
          and max by (kube_cluster, pve_cluster, pve_host) (pvestack_host_loss_control_plane_survives) == 0
          and on (kube_cluster) kube_cluster:pvestack_possible_hosts:count >= 3
          and on (kube_cluster) count by (kube_cluster) (
            group by (kube_cluster, node) (pvestack_node_role{role=~"etcd|control-plane|master"})
          ) >= 3
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A Kubernetes control plane depends on one host.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} holds {{ $value }} members of the control plane of
            {{ $labels.kube_cluster }}, which would lose its majority without them.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostlossbreakscontrolplane

      - alert: PvestackHostLossStopsWorkload
        expr: |
          max by (kube_cluster, pve_cluster, pve_host, namespace, workload_kind, workload) (pvestack_host_loss_workload_down)
          and on (kube_cluster) kube_cluster:pvestack_possible_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: All pods of a workload are on one host.
          description: >-
            {{ $labels.workload_kind }} {{ $labels.namespace }}/{{ $labels.workload }} in {{ $labels.kube_cluster }} serves
            only from host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostlossstopsworkload

      # It names a resource only if even the sum of that is short.
      - alert: PvestackHostLossLeavesNoRoomForPods
        expr: |
          sum by (kube_cluster, pve_cluster, pve_host) (
            max by (kube_cluster, pve_cluster, pve_host, fate) (pvestack_host_loss_pods{reason="resources"} > 0)
          )
          * on (kube_cluster, pve_cluster, pve_host) group_right () (
            group by (kube_cluster, pve_cluster, pve_host, resource) (pvestack_host_loss_headroom{resource=~"cpu|memory"} < 0)
            or on (kube_cluster, pve_cluster, pve_host) group by (kube_cluster, pve_cluster, pve_host) (pvestack_host_loss_pods)
          )
          and on (kube_cluster) kube_cluster:pvestack_possible_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The pods of a host would not fit elsewhere.
          description: >-
            Without host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}, the nodes of {{ $labels.kube_cluster }} would lack
            the {{ or $labels.resource "resources" }} for up to {{ $value }} of its pods.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostlossleavesnoroomforpods

      - alert: PvestackHostLossLeavesNoRoomForGuests
        expr: |
          -max by (pve_cluster, pve_host) (pvestack_host_loss_guest_headroom_bytes{guests="ha"}) > 0
          and on (pve_cluster) pve_cluster:pvestack_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The HA guests of a host would not fit elsewhere.
          description: >-
            Without host {{ $labels.pve_host }}, the other hosts of {{ $labels.pve_cluster }} would lack
            {{ $value | humanize1024 }}B of memory for its HA guests.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestackhostlossleavesnoroomforguests

      - alert: PvestackNodeMemoryUnbacked
        expr: |
          node:pvestack_node_info:placed
          * on (kube_cluster, node) group_left () max by (kube_cluster, node) (pvestack_node_memory_unbacked_bytes)
          > 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node offers memory that its guest may not have.
          description: >-
            Node {{ $labels.node }} of {{ $labels.kube_cluster }} advertises {{ $value | humanize1024 }}B more memory than
            guest {{ $labels.vmid }} on host {{ $labels.pve_host }} is guaranteed.
          runbook_url: https://github.com/pvestack/pvestack_exporter/blob/main/docs/alerts.md#pvestacknodememoryunbacked
