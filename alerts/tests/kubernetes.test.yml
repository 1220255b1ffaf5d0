rule_files: [../recording.rules.yml, ../kubernetes.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-kubernetes]

tests:
  - name: nodes are not Ready in a guest, on bare metal, cordoned and on a host in maintenance
    input_series:
      # A restarted exporter cannot place this node any more.
      - {series: 'pvestack_source_up{kube_cluster="prod", part="nodes"}', values: 1x20}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="w1", pve_cluster="lab", pve_host="pve1", vmid="111"}', values: 1x4 stale}
      - {series: 'pvestack_placement_unmatched{kube_cluster="prod", node="w1", reason="host_unreachable"}', values: _x5 1x15}
      - {series: 'pvestack_node_condition{kube_cluster="prod", node="w1", condition="Ready", status="true"}', values: 1x4 0x15}
      - {series: 'pvestack_node_info{kube_cluster="prod", node="w1"}', values: 1x20}
      - {series: 'pvestack_node_info{kube_cluster="prod", node="metal"}', values: 1x20}
      - {series: 'pvestack_node_condition{kube_cluster="prod", node="metal", condition="Ready", status="true"}', values: 1x4 0x15}
      - {series: 'pvestack_node_info{kube_cluster="prod", node="drained"}', values: 1x20}
      - {series: 'pvestack_node_condition{kube_cluster="prod", node="drained", condition="Ready", status="true"}', values: 0x20}
      - {series: 'pvestack_node_unschedulable{kube_cluster="prod", node="drained"}', values: 1x20}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="w2", pve_cluster="lab", pve_host="pve2", vmid="112"}', values: 1x20}
      - {series: 'pvestack_node_condition{kube_cluster="prod", node="w2", condition="Ready", status="true"}', values: 0x20}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve2"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackNodeNotReady}
      - eval_time: 15m
        alertname: PvestackNodeNotReady
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, node: w1, pve_cluster: lab, pve_host: pve1, vmid: 111}
            exp_annotations:
              summary: A Kubernetes node is not Ready.
              description: Node w1 of prod is not Ready. It runs in guest 111 on host pve1.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknodenotready
          - exp_labels: {severity: warning, kube_cluster: prod, node: metal}
            exp_annotations:
              summary: A Kubernetes node is not Ready.
              description: Node metal of prod is not Ready.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknodenotready

  - name: memory fills a node, and a GPU in use does not
    input_series:
      - {series: 'pvestack_node_info{kube_cluster="prod", node="w1"}', values: 1x40}
      - {series: 'pvestack_node_resource_requests_ratio{kube_cluster="prod", node="w1", resource="cpu"}', values: 0.5x40}
      - {series: 'pvestack_node_resource_requests_ratio{kube_cluster="prod", node="w1", resource="memory"}', values: 0.89x4 0.95x35}
      - {series: 'pvestack_node_resource_requests_ratio{kube_cluster="prod", node="w1", resource="nvidia.com/gpu"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 34m, alertname: PvestackNodeRequestsNearlyFull}
      - eval_time: 35m
        alertname: PvestackNodeRequestsNearlyFull
        exp_alerts: &full
          - exp_labels: {severity: warning, kube_cluster: prod, node: w1}
            exp_annotations:
              summary: A node has little room left for pods.
              description: Pods take 95% of the CPU, memory or pod slots that node w1 of prod offers.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknoderequestsnearlyfull

  - name: the number of pods fills a node
    input_series:
      - {series: 'pvestack_node_info{kube_cluster="prod", node="w1"}', values: 1x30}
      - {series: 'pvestack_node_resource_requests_ratio{kube_cluster="prod", node="w1", resource="cpu"}', values: 0.5x30}
      - {series: 'pvestack_node_pods_ratio{kube_cluster="prod", node="w1"}', values: 0.95x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: PvestackNodeRequestsNearlyFull, exp_alerts: *full}

  - name: two replicas see pods wait
    input_series:
      - {series: 'pvestack_unscheduled_pods{kube_cluster="prod", instance="a"}', values: 0x4 3x20}
      - {series: 'pvestack_unscheduled_pods{kube_cluster="prod", instance="b"}', values: 0x4 3x20}
    alert_rule_test:
      - {eval_time: 19m, alertname: PvestackPodsUnschedulable}
      - eval_time: 20m
        alertname: PvestackPodsUnschedulable
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod}
            exp_annotations:
              summary: Pods are waiting for a node.
              description: Cluster prod has had pods without a node for 15 minutes, 3 at present.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackpodsunschedulable

  - name: a game server stays crashed
    input_series:
      - {series: 'pvestack_gameservers_state{kube_cluster="prod", namespace="games", set="arena", state="Crash"}', values: 0x4 1x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackGameServersCrashing}
      - eval_time: 10m
        alertname: PvestackGameServersCrashing
        exp_alerts: &crashing
          - exp_labels: {severity: warning, kube_cluster: prod, namespace: games, set: arena}
            exp_annotations:
              summary: Game servers are crashing.
              description: Game servers of set games/arena in prod stay crashed or crash again and again.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackgameserverscrashing

  - name: a crash loop between scrapes counts, and two crashes seen by two replicas do not
    input_series:
      - {series: 'pvestack_gameservers_transitions_total{kube_cluster="prod", namespace="games", set="arena", state="Crash"}', values: 0+1x20}
      - {series: 'pvestack_gameservers_transitions_total{kube_cluster="prod", namespace="games", set="lobby", state="Crash", instance="a"}', values: 0x9 2x10}
      - {series: 'pvestack_gameservers_transitions_total{kube_cluster="prod", namespace="games", set="lobby", state="Crash", instance="b"}', values: 0x9 2x10}
    alert_rule_test:
      - {eval_time: 20m, alertname: PvestackGameServersCrashing, exp_alerts: *crashing}

  - name: a set loses two of five servers
    input_series:
      - {series: 'pvestack_gameserverset_replicas{kube_cluster="prod", namespace="games", set="arena", status="desired"}', values: 5x30}
      - {series: 'pvestack_gameserverset_replicas{kube_cluster="prod", namespace="games", set="arena", status="ready"}', values: 5x4 3x25}
    alert_rule_test:
      - {eval_time: 19m, alertname: PvestackGameServerSetShort}
      - eval_time: 20m
        alertname: PvestackGameServerSetShort
        exp_alerts: &short
          - exp_labels: {severity: warning, kube_cluster: prod, namespace: games, set: arena}
            exp_annotations:
              summary: A game server set is short of replicas.
              description: Set games/arena in prod is 2 short of the ready game servers that it wants.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackgameserversetshort

  - name: a set never gets a status
    input_series:
      - {series: 'pvestack_gameserverset_replicas{kube_cluster="prod", namespace="games", set="arena", status="desired"}', values: 2x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: PvestackGameServerSetShort, exp_alerts: *short}

  - name: a node is short of disk
    input_series:
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="w1", pve_cluster="lab", pve_host="pve1", vmid="111"}', values: 1x10}
      - {series: 'pvestack_node_condition{kube_cluster="prod", node="w1", condition="Ready", status="true"}', values: 1x10}
      - {series: 'pvestack_node_condition{kube_cluster="prod", node="w1", condition="DiskPressure", status="true"}', values: 1x10}
      - {series: 'pvestack_node_condition{kube_cluster="prod", node="w1", condition="MemoryPressure", status="true"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackNodeCondition}
      - eval_time: 10m
        alertname: PvestackNodeCondition
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, node: w1, pve_cluster: lab, pve_host: pve1, vmid: 111, condition: DiskPressure}
            exp_annotations:
              summary: A node is short of memory, disk or process IDs, or has no network.
              description: Node w1 of prod reports DiskPressure. It runs in guest 111 on host pve1.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknodecondition
