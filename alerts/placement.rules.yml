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
          unless on (pve_cluster) pvestack_accepted_finding{check="loss_quorum"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossBreaksQuorum"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Proxmox's quorum depends on one host.
          description: Without host {{ $labels.pve_host }}, cluster {{ $labels.pve_cluster }} would lose its quorum.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossbreaksquorum'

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
          unless on (kube_cluster, pve_cluster, pve_host) pvestack_accepted_finding{check="loss_control_plane"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossBreaksControlPlane"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A Kubernetes control plane depends on one host.
          description: >-
            Host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} holds {{ $value }} members of the control plane of
            {{ $labels.kube_cluster }}, which would lose its majority without them.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossbreakscontrolplane'

      - alert: PvestackHostLossStopsWorkload
        expr: |
          max by (kube_cluster, pve_cluster, pve_host, namespace, workload_kind, workload) (pvestack_host_loss_workload_down)
          and on (kube_cluster) kube_cluster:pvestack_possible_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          unless on (kube_cluster, pve_cluster, pve_host, namespace, workload_kind, workload)
          pvestack_accepted_finding{check="loss_workload"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossStopsWorkload"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: All pods of a workload are on one host.
          description: >-
            {{ $labels.workload_kind }} {{ $labels.namespace }}/{{ $labels.workload }} in {{ $labels.kube_cluster }} serves
            only from host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossstopsworkload'

      - alert: PvestackHostLossStopsVolume
        expr: |
          group by (kube_cluster, pve_cluster, pve_host, namespace, claim) (pvestack_host_loss_volume_down)
          and on (kube_cluster) kube_cluster:pvestack_possible_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          unless on (kube_cluster, pve_cluster, pve_host, namespace, claim)
          pvestack_accepted_finding{check=~"loss_volume|volume_on_one_host"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossStopsVolume"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: All copies of a volume are on one host.
          description: >-
            The volume of claim {{ $labels.namespace }}/{{ $labels.claim }} in {{ $labels.kube_cluster }} would be out of reach without host
            {{ $labels.pve_host }} of {{ $labels.pve_cluster }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossstopsvolume'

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
          unless on (kube_cluster, pve_cluster, pve_host) pvestack_accepted_finding{check="loss_pod_room"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossLeavesNoRoomForPods"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The pods of a host would not fit elsewhere.
          description: >-
            Without host {{ $labels.pve_host }} of {{ $labels.pve_cluster }}, the nodes of {{ $labels.kube_cluster }} would lack
            the {{ or $labels.resource "resources" }} for up to {{ $value }} of its pods.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossleavesnoroomforpods'

      - alert: PvestackHostLossLeavesNoRoomForGuests
        expr: |
          -max by (pve_cluster, pve_host) (pvestack_host_loss_guest_headroom_bytes{guests="ha"}) > 0
          and on (pve_cluster) pve_cluster:pvestack_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="loss_ha_room"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossLeavesNoRoomForGuests"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The HA guests of a host would not fit elsewhere.
          description: >-
            Without host {{ $labels.pve_host }}, the other hosts of {{ $labels.pve_cluster }} would lack
            {{ $value | humanize1024 }}B of memory for its HA guests.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossleavesnoroomforguests'

      # There is one alert for each gap, or one without the label what if the cause is no gap.
      # Having no Kubernetes source is listed as a gap, but makes no answer unknown.
      - alert: PvestackHostLossUnknown
        expr: |
          (
            group by (pve_cluster, pve_host, what) (pvestack_host_loss_not_checked{what!="kubernetes"})
            or on (pve_cluster, pve_host)
            group by (pve_cluster, pve_host) (pvestack_host_loss_verdict)
          )
          and on (pve_cluster, pve_host) min by (pve_cluster, pve_host) (pvestack_host_loss_verdict{verdict="unknown"}) == 1
          and on (pve_cluster, pve_host) pvestack_host_state{state="online"} == 1
          and on (pve_cluster) pve_cluster:pvestack_hosts:count >= 2
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          unless on (pve_cluster, pve_host) pvestack_accepted_finding{check="loss_unknown"}
          unless on () setting:pvestack_alert_off{alert="PvestackHostLossUnknown"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: It is not known whether a host can go down.
          description: >-
            For an hour it has been unknown whether host {{ $labels.pve_host }} of {{ $labels.pve_cluster }} can go down.
            {{ with $labels.what }}This was not checked: {{ . }}.{{ else }}The host's report says why.{{ end }}
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackhostlossunknown'

      - alert: PvestackNodeMemoryUnbacked
        expr: |
          node:pvestack_node_info:placed
          * on (kube_cluster, node) group_left () max by (kube_cluster, node) (pvestack_node_memory_unbacked_bytes)
          > 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (kube_cluster, node) pvestack_accepted_finding{check="node_memory_unbacked"}
          unless on () setting:pvestack_alert_off{alert="PvestackNodeMemoryUnbacked"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node offers memory that its guest may not have.
          description: >-
            Node {{ $labels.node }} of {{ $labels.kube_cluster }} advertises {{ $value | humanize1024 }}B more memory than
            guest {{ $labels.vmid }} on host {{ $labels.pve_host }} is guaranteed.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacknodememoryunbacked'

      # Kubernetes notices a stopped node within a minute, so what lasts is a wrong match.
      - alert: PvestackNodeReadyOnStoppedGuest
        expr: |
          node:pvestack_node_info:placed
          and on (kube_cluster, node) min by (kube_cluster, node) (pvestack_node_ready_on_stopped_guest) == 1
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (kube_cluster, node) pvestack_accepted_finding{check="node_ready_on_stopped_guest"}
          unless on () setting:pvestack_alert_off{alert="PvestackNodeReadyOnStoppedGuest"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A node is Ready although its guest does not run.
          description: >-
            Node {{ $labels.node }} of {{ $labels.kube_cluster }} is Ready, but guest {{ $labels.vmid }} on host
            {{ $labels.pve_host }} does not run. The node is probably matched to the wrong guest.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacknodereadyonstoppedguest'

      # During a maintenance, guests are on other hosts on purpose.
      - alert: PvestackNodeZoneStale
        expr: |
          node:pvestack_node_info:placed
          * on (kube_cluster, node) group_right (pve_cluster, pve_host, vmid)
          min by (kube_cluster, node, zone) (pvestack_node_zone_stale)
          == 1
          unless on (pve_cluster) host:pvestack_host_maintenance:last == 1
          unless on (kube_cluster, node) pvestack_accepted_finding{check="node_zone_stale"}
          unless on () setting:pvestack_alert_off{alert="PvestackNodeZoneStale"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A node's zone label names the wrong host.
          description: >-
            Node {{ $labels.node }} of {{ $labels.kube_cluster }} runs on host {{ $labels.pve_host }}, but the scheduler takes it to be
            on {{ $labels.zone }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacknodezonestale'
