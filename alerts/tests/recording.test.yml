rule_files: [../recording.rules.yml]

tests:
  - name: two replicas and two hosts report one shared storage
    input_series:
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve1", storage="nas", shared="true"}', values: 1}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="nas", instance="a"}', values: 1000}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="nas", instance="b"}', values: 1000}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve2", storage="nas", instance="a"}', values: 1000}
      - {series: 'pvestack_storage_info{pve_cluster="lab", pve_host="pve1", storage="local", shared="false"}', values: 1}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="local", instance="a"}', values: 20}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve1", storage="local", instance="b"}', values: 20}
      - {series: 'pvestack_storage_usage_bytes{pve_cluster="lab", pve_host="pve2", storage="local", instance="a"}', values: 3}
    promql_expr_test:
      - expr: pve_cluster:pvestack_storage_usage_bytes:sum
        exp_samples: [{labels: 'pve_cluster:pvestack_storage_usage_bytes:sum{pve_cluster="lab"}', value: 1023}]

  - name: of two replicas that disagree on a guest's host, the one scraped last is right
    input_series:
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="200", name="db", template="false", instance="a"}', values: 1 1}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve2", vmid="200", name="db", template="false", instance="b"}', values: _ _ 1}
    promql_expr_test:
      - eval_time: 3m
        expr: guest:pvestack_guest_info:last_seen
        exp_samples: [{labels: 'guest:pvestack_guest_info:last_seen{pve_cluster="lab", pve_host="pve2", vmid="200", name="db"}', value: 120}]

  - name: what is deleted from a readable cluster is forgotten at once
    input_series:
      - {series: 'pvestack_source_up{pve_cluster="lab", part="status"}', values: 1x5}
      - {series: 'pvestack_source_up{kube_cluster="prod", part="nodes"}', values: 1x5}
      - {series: 'pvestack_guest_info{pve_cluster="lab", pve_host="pve1", vmid="111", name="w1", template="false"}', values: 1 1 stale}
      - {series: 'pvestack_placement_info{kube_cluster="prod", node="w1", pve_cluster="lab", pve_host="pve1", vmid="111"}', values: 1 1 stale}
    promql_expr_test:
      - {eval_time: 1m, expr: 'count({__name__=~".+:last_seen"})', exp_samples: [{labels: "{}", value: 2}]}
      - {eval_time: 2m, expr: 'count({__name__=~".+:last_seen"})'}
