proxmox:
  - name: prod
    urls:
      - https://pve1.example.org:8006
      - pve2.example.org
    token_file: prod.token
    ca_file: /etc/ssl/prod.pem
    server_name: pve.example.org
    no_backup_tag: scratch
  - name: lab
    urls: https://192.0.2.7:8006
    insecure_skip_verify: yes
    max_sample_age: 1m30s
  - name: 2024
    dir: /etc/pve
    max_sample_age: 0

kubernetes:
  - name: games
    in_cluster: true
    overrides:
      - {node: edge, pve_cluster: lab, vmid: "120"}
      - {node: db, pve_cluster: prod, vmid: 0100}
      - {node: metal, pve_cluster: prod, pve_host: pve1}
  - name: office
    kubeconfig: kube/config
    context: office
    max_staleness: 5m
    node_labels: [pool, topology.kubernetes.io/zone]
    players_key: seats
  - name: saved
    dumps: [dumps]

pbs:
  - name: onsite
    url: pbs1.example.org
    token_file: pbs.token
    fingerprint: 64:d3:ff:3a:50:38:53:5a:9b:f7:50:ab:fe:01:23:45:67:89:ab:cd:ef:01:23:45:67:89:ab:cd:ef:01:23:45
  - name: offsite
    url: https://pbs2.example.org:8007
    ca_file: offsite.pem
---
