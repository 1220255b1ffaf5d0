rule_files: [../recording.rules.yml, ../kubernetes.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-kubernetes]

tests:
  - name: the last free server of a set is allocated, and the others are leaving or not Ready
    input_series:
      - {series: 'pvestack_gameserver_info{kube_cluster="prod", namespace="games", gameserver="arena-0", set="arena"}', values: 1x20}
      - {series: 'pvestack_gameserver_state{kube_cluster="prod", namespace="games", gameserver="arena-0", state="Ready", ops_state="None"}', values: 1x4 stale}
      - {series: 'pvestack_gameserver_state{kube_cluster="prod", namespace="games", gameserver="arena-0", state="Ready", ops_state="Allocated"}', values: _x5 1x15}
      - {series: 'pvestack_gameserver_info{kube_cluster="prod", namespace="games", gameserver="arena-1", set="arena"}', values: 1x20}
      - {series: 'pvestack_gameserver_state{kube_cluster="prod", namespace="games", gameserver="arena-1", state="Ready", ops_state="WaitToBeDeleted"}', values: 1x20}
      - {series: 'pvestack_gameserver_info{kube_cluster="prod", namespace="games", gameserver="arena-2", set="arena"}', values: 1x20}
      - {series: 'pvestack_gameserver_state{kube_cluster="prod", namespace="games", gameserver="arena-2", state="NotReady", ops_state="None"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackNoFreeGameServer}
      - eval_time: 10m
        alertname: PvestackNoFreeGameServer
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, namespace: games, set: arena}
            exp_annotations:
              summary: No game server is free for new players.
              description: No server of set games/arena in prod can take a player.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknofreegameserver

  - name: a set has no server at all, and one is scaled to 0
    input_series:
      - {series: 'pvestack_gameservers_state{kube_cluster="prod", namespace="games", set="arena", state="Ready"}', values: 0x20}
      - {series: 'pvestack_gameserverset_replicas{kube_cluster="prod", namespace="games", set="arena", status="desired"}', values: 2x20}
      - {series: 'pvestack_gameservers_state{kube_cluster="prod", namespace="games", set="off", state="Ready"}', values: 0x20}
      - {series: 'pvestack_gameserverset_replicas{kube_cluster="prod", namespace="games", set="off", status="desired"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackNoFreeGameServer}
      - eval_time: 5m
        alertname: PvestackNoFreeGameServer
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, namespace: games, set: arena}
            exp_annotations:
              summary: No game server is free for new players.
              description: No server of set games/arena in prod can take a player.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknofreegameserver

  - name: a game's own ops state, a server of no set, servers that are not read, and series that are dropped
    input_series:
      - {series: 'pvestack_gameserver_info{kube_cluster="prod", namespace="games", gameserver="own-0", set="own"}', values: 1x20}
      - {series: 'pvestack_gameserver_state{kube_cluster="prod", namespace="games", gameserver="own-0", state="Ready", ops_state="Idle"}', values: 1x20}
      - {series: 'pvestack_gameserver_info{kube_cluster="prod", namespace="games", gameserver="lone", set=""}', values: 1x20}
      - {series: 'pvestack_gameserver_state{kube_cluster="prod", namespace="games", gameserver="lone", state="Ready", ops_state="Allocated"}', values: 1x20}
      - {series: 'pvestack_gameserverset_replicas{kube_cluster="prod", namespace="games", set="unread", status="desired"}', values: 2x20}
      - {series: 'pvestack_gameservers_state{kube_cluster="prod", namespace="games", set="dropped", state="Ready"}', values: 2x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: PvestackNoFreeGameServer}

  - name: a fleet runs out, as two replicas see it, beside a set of the same name that does not
    input_series:
      - {series: 'pvestack_agones_gameservers{kube_cluster="prod", namespace="games", fleet="duel", state="Ready", instance="a"}', values: 1x4 0x15}
      - {series: 'pvestack_agones_gameservers{kube_cluster="prod", namespace="games", fleet="duel", state="Ready", instance="b"}', values: 1x4 0x15}
      - {series: 'pvestack_agones_fleet_replicas{kube_cluster="prod", namespace="games", fleet="duel", status="desired"}', values: 3x20}
      - {series: 'pvestack_agones_gameservers{kube_cluster="prod", namespace="games", fleet="off", state="Ready"}', values: 0x20}
      - {series: 'pvestack_agones_fleet_replicas{kube_cluster="prod", namespace="games", fleet="off", status="desired"}', values: 0x20}
      - {series: 'pvestack_agones_gameservers{kube_cluster="prod", namespace="games", state="Ready"}', values: 0x20}
      - {series: 'pvestack_gameserver_info{kube_cluster="prod", namespace="games", gameserver="duel-0", set="duel"}', values: 1x20}
      - {series: 'pvestack_gameserver_state{kube_cluster="prod", namespace="games", gameserver="duel-0", state="Ready", ops_state="None"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackNoFreeGameServer}
      - eval_time: 10m
        alertname: PvestackNoFreeGameServer
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, namespace: games, fleet: duel}
            exp_annotations:
              summary: No game server is free for new players.
              description: No server of fleet games/duel in prod can take a player.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestacknofreegameserver

  - name: Agones servers stay failed, in a fleet and in none, and another is replaced at once
    input_series:
      - {series: 'pvestack_agones_gameservers{kube_cluster="prod", namespace="games", fleet="duel", state="Error"}', values: 0x4 1x15}
      - {series: 'pvestack_agones_gameservers{kube_cluster="prod", namespace="games", state="Unhealthy"}', values: 0x4 1x15}
      - {series: 'pvestack_agones_gameservers{kube_cluster="prod", namespace="games", fleet="race", state="Unhealthy"}', values: 0x4 1 0x14}
    alert_rule_test:
      - {eval_time: 9m, alertname: PvestackGameServersCrashing}
      - eval_time: 10m
        alertname: PvestackGameServersCrashing
        exp_alerts:
          - exp_labels: {severity: warning, kube_cluster: prod, namespace: games, fleet: duel}
            exp_annotations:
              summary: Game servers are crashing.
              description: Game servers of fleet games/duel in prod stay crashed or crash again and again.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackgameserverscrashing
          - exp_labels: {severity: warning, kube_cluster: prod, namespace: games}
            exp_annotations:
              summary: Game servers are crashing.
              description: Game servers of namespace games in prod stay crashed or crash again and again.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackgameserverscrashing
