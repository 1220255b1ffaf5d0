# Nodes, pods and game servers. Needs recording.rules.yml.
#
# A node's alert carries the labels of its guest and host, which is what lets their alerts inhibit it.
groups:
  - name: pvestack-kubernetes
    rules:
      - alert: PvestackNodeNotReady
        expr: |
          node:pvestack_node_info:placed
          and on (kube_cluster, node)
          max by (kube_cluster, node) (pvestack_node_condition{condition="Ready", status="true"}) == 0
          unless on (kube_cluster, node) pvestack_node_unschedulable == 1
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (kube_cluster, node) pvestack_accepted_finding{check="node_not_ready"}
          unless on () setting:pvestack_alert_off{alert="PvestackNodeNotReady"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A Kubernetes node is not Ready.
          description: >-
            Node {{ $labels.node }} of {{ $labels.kube_cluster }} is not Ready.
            {{- with $labels.pve_host }} It runs in guest {{ $labels.vmid }} on host {{ . }}.{{ end }}
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacknodenotready'

      - alert: PvestackNodeCondition
        expr: |
          node:pvestack_node_info:placed
          * on (kube_cluster, node) group_right (pve_cluster, pve_host, vmid)
          max by (kube_cluster, node, condition) (
            pvestack_node_condition{condition=~"MemoryPressure|DiskPressure|PIDPressure|NetworkUnavailable", status="true"}
          )
          == 1
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on (kube_cluster, node) pvestack_accepted_finding{check="node_condition"}
          unless on () setting:pvestack_alert_off{alert="PvestackNodeCondition"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A node is short of memory, disk or process IDs, or has no network.
          description: >-
            Node {{ $labels.node }} of {{ $labels.kube_cluster }} reports {{ $labels.condition }}.
            {{- with $labels.pve_host }} It runs in guest {{ $labels.vmid }} on host {{ . }}.{{ end }}
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacknodecondition'

      - alert: PvestackNodeRequestsNearlyFull
        expr: |
          node:pvestack_node_info:placed
          * on (kube_cluster, node) group_left ()
          max by (kube_cluster, node) (pvestack_node_resource_requests_ratio{resource=~"cpu|memory"} or pvestack_node_pods_ratio)
          > scalar(current:pvestack_threshold{name="node_requests_ratio"})
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1
          unless on () setting:pvestack_alert_off{alert="PvestackNodeRequestsNearlyFull"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node has little room left for pods.
          description: >-
            Pods take {{ $value | humanizePercentage }} of the CPU, memory or pod slots that node {{ $labels.node }} of
            {{ $labels.kube_cluster }} offers.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacknoderequestsnearlyfull'

      - alert: PvestackPodsUnschedulable
        expr: |
          min by (kube_cluster) (pvestack_unscheduled_pods) > 0
          unless on (kube_cluster) pvestack_accepted_finding{check="pods_unscheduled"}
          unless on () setting:pvestack_alert_off{alert="PvestackPodsUnschedulable"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Pods are waiting for a node.
          description: Cluster {{ $labels.kube_cluster }} has had pods without a node for 15 minutes, {{ $value }} at present.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackpodsunschedulable'

      # A server in a crash loop is seldom in state Crash at two scrapes in a row, so count the entries too.
      - alert: PvestackGameServersCrashing
        expr: |
          (
            group by (kube_cluster, namespace, set) (
              pvestack_gameservers_state{state="Crash"} > 0
              or
              increase(pvestack_gameservers_transitions_total{state="Crash"}[15m])
              >= scalar(current:pvestack_threshold{name="gameserver_crashes"})
            )
            or
            group by (kube_cluster, namespace, fleet) (pvestack_agones_gameservers{state=~"Error|Unhealthy"} > 0)
          )
          unless on (kube_cluster, namespace, set, fleet) set:pvestack_accepted_finding:recent{check="gameservers_crashed"}
          unless on () setting:pvestack_alert_off{alert="PvestackGameServersCrashing"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Game servers are crashing.
          description: >-
            Game servers of {{ if $labels.fleet }}fleet{{ else if $labels.set }}set{{ else }}namespace{{ end }}
            {{ $labels.namespace }}{{ with or $labels.fleet $labels.set }}/{{ . }}{{ end }} in {{ $labels.kube_cluster }} stay
            crashed or crash again and again.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackgameserverscrashing'

      - alert: PvestackGameServerSetShort
        expr: |
          max by (kube_cluster, namespace, set) (pvestack_gameserverset_replicas{status="desired"})
          - (
            max by (kube_cluster, namespace, set) (pvestack_gameserverset_replicas{status="ready"})
            or
            # A set that the operator has never handled has no status.
            0 * group by (kube_cluster, namespace, set) (pvestack_gameserverset_replicas)
          )
          > 0
          unless on () setting:pvestack_alert_off{alert="PvestackGameServerSetShort"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A game server set is short of replicas.
          description: >-
            Set {{ $labels.namespace }}/{{ $labels.set }} in {{ $labels.kube_cluster }} is {{ $value }} short of the ready
            game servers that it wants.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackgameserversetshort'

      # A game's own ops state counts as free, since it may well mean idle.
      - alert: PvestackNoFreeGameServer
        expr: |
          (
            (
              group by (kube_cluster, namespace, set) (
                pvestack_gameserver_info{set!=""} and on (kube_cluster, namespace, gameserver) pvestack_gameserver_state
                or
                sum by (kube_cluster, namespace, set) (pvestack_gameservers_state{set!=""}) == 0
              )
              unless on (kube_cluster, namespace, set) (
                pvestack_gameserver_info
                and on (kube_cluster, namespace, gameserver)
                pvestack_gameserver_state{state="Ready", ops_state!~"Allocated|Kill|Maintaining|WaitToBeDeleted"}
              )
              unless on (kube_cluster, namespace, set) pvestack_gameserverset_replicas{status="desired"} == 0
            )
            or
            (
              max by (kube_cluster, namespace, fleet) (pvestack_agones_gameservers{fleet!="", state="Ready"}) == 0
              unless on (kube_cluster, namespace, fleet) pvestack_agones_fleet_replicas{status="desired"} == 0
            )
          )
          unless on (kube_cluster, namespace, set, fleet) set:pvestack_accepted_finding:recent{check="gameservers_none_free"}
          unless on () setting:pvestack_alert_off{alert="PvestackNoFreeGameServer"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No game server is free for new players.
          description: >-
            No server of {{ if $labels.fleet }}fleet{{ else }}set{{ end }} {{ $labels.namespace }}/{{ or $labels.fleet $labels.set }}
            in {{ $labels.kube_cluster }} can take a player.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestacknofreegameserver'
