# The other rule files and the stack dashboard read these series, so load this file with any of them.
#
# Throughout, a raw series is first reduced by its own labels. That folds exporter replicas into one answer.
groups:
  # A dead host can take the Kubernetes API or the exporter with it, and a new exporter cannot ask that host for its
  # guests' names and UUIDs. The last_seen rules read their own output, so they remember what can no longer be read.
  # Their value is the time of the sighting: the newest wins, and one that is a week old is dropped.
  - name: pvestack-history
    rules:
      - record: guest:pvestack_guest_info:last_seen
        expr: |
          topk by (pve_cluster, vmid) (1,
            max by (pve_cluster, vmid, name, pve_host, pool, tags) (
              timestamp(pvestack_guest_info{template="false", name!=""})
              or
              last_over_time(guest:pvestack_guest_info:last_seen{name!=""}[1h]) > time() - 7 * 86400
            )
            or on (pve_cluster, vmid)
            max by (pve_cluster, vmid, pve_host, pool, tags) (timestamp(pvestack_guest_info{template="false"}))
          )
          # While the cluster can be read, a guest that it does not list is gone.
          and on (pve_cluster, vmid) (
            pvestack_guest_info{template="false"}
            or
            last_over_time(guest:pvestack_guest_info:last_seen[1h])
            unless on (pve_cluster) pvestack_source_up{part="status"} == 1
          )

      - record: node:pvestack_placement_info:last_seen
        expr: |
          topk by (kube_cluster, node) (1,
            max by (kube_cluster, node, pve_cluster, pve_host, vmid) (
              timestamp(pvestack_placement_info)
              or
              last_over_time(node:pvestack_placement_info:last_seen[1h]) > time() - 7 * 86400
            )
          )
          # While the nodes can be read, keep only those that are placed or cannot be looked up.
          and on (kube_cluster, node) (
            pvestack_placement_info
            or
            pvestack_placement_unmatched{reason=~"pending|host_unreachable"}
            or
            last_over_time(node:pvestack_placement_info:last_seen[1h])
            unless on (kube_cluster) pvestack_source_up{part="nodes"} == 1
          )

      # 1 for every node, with its guest and host if it has them.
      - record: node:pvestack_node_info:placed
        expr: |
          group by (kube_cluster, node, pve_cluster, pve_host, vmid) (node:pvestack_placement_info:last_seen)
          or on (kube_cluster, node)
          group by (kube_cluster, node) (pvestack_node_info)

      # The raw series ends when HA cannot be read, which does not end the maintenance.
      - record: host:pvestack_host_maintenance:last
        expr: |
          max by (pve_cluster, pve_host) (pvestack_host_maintenance)
          or
          max by (pve_cluster, pve_host) (last_over_time(pvestack_host_maintenance[1h]))

      - record: storage:pvestack_storage_active:inactive
        expr: |
          max by (pve_cluster, pve_host, storage) (pvestack_storage_active) == 0
          unless on (pve_cluster, pve_host) host:pvestack_host_maintenance:last == 1

  - name: pvestack-capacity
    rules:
      - record: pve_cluster:pvestack_hosts:count
        expr: count by (pve_cluster) (group by (pve_cluster, pve_host) (pvestack_host_state))

      - record: pve_cluster:pvestack_host_cpu_capacity_cores:sum
        expr: sum by (pve_cluster) (max by (pve_cluster, pve_host) (pvestack_host_cpu_capacity_cores))

      - record: pve_cluster:pvestack_host_cpu_usage_cores:sum
        expr: sum by (pve_cluster) (max by (pve_cluster, pve_host) (pvestack_host_cpu_usage_cores))

      - record: pve_cluster:pvestack_host_memory_capacity_bytes:sum
        expr: sum by (pve_cluster) (max by (pve_cluster, pve_host) (pvestack_host_memory_capacity_bytes))

      - record: pve_cluster:pvestack_host_memory_usage_bytes:sum
        expr: sum by (pve_cluster) (max by (pve_cluster, pve_host) (pvestack_host_memory_usage_bytes))

      # Summed by guest and not by host, so that a migrating guest counts once.
      - record: pve_cluster:pvestack_running_guest_memory_capacity_bytes:sum
        expr: |
          sum by (pve_cluster) (
            max by (pve_cluster, vmid) (pvestack_guest_memory_capacity_bytes)
            * max by (pve_cluster, vmid) (pvestack_guest_running)
          )

      # Every host reports a shared storage. Here it is one series, without pve_host.
      - record: storage:pvestack_storage_capacity_bytes:max
        expr: |
          max by (pve_cluster, pve_host, storage) (
            pvestack_storage_capacity_bytes and on (pve_cluster, storage) pvestack_storage_info{shared="false"}
          )
          or on (pve_cluster, storage)
          max by (pve_cluster, storage) (pvestack_storage_capacity_bytes)

      - record: storage:pvestack_storage_usage_bytes:max
        expr: |
          max by (pve_cluster, pve_host, storage) (
            pvestack_storage_usage_bytes and on (pve_cluster, storage) pvestack_storage_info{shared="false"}
          )
          or on (pve_cluster, storage)
          max by (pve_cluster, storage) (pvestack_storage_usage_bytes)

      - record: storage:pvestack_storage_usage:ratio
        expr: storage:pvestack_storage_usage_bytes:max / (storage:pvestack_storage_capacity_bytes:max > 0)

      - record: pve_cluster:pvestack_storage_capacity_bytes:sum
        expr: sum by (pve_cluster) (storage:pvestack_storage_capacity_bytes:max)

      - record: pve_cluster:pvestack_storage_usage_bytes:sum
        expr: sum by (pve_cluster) (storage:pvestack_storage_usage_bytes:max)

      - record: kube_cluster:pvestack_node_resource_allocatable:sum
        expr: sum by (kube_cluster, resource) (max by (kube_cluster, node, resource) (pvestack_node_resource_allocatable))

      - record: kube_cluster:pvestack_node_resource_requests:sum
        expr: sum by (kube_cluster, resource) (max by (kube_cluster, node, resource) (pvestack_node_resource_requests))

      # The most hosts that the cluster could stand on: its Proxmox clusters' hosts, or its nodes if those are fewer.
      - record: kube_cluster:pvestack_possible_hosts:count
        expr: |
          sum by (kube_cluster) (
            group by (kube_cluster, pve_cluster) (pvestack_placement_info)
            * on (pve_cluster) group_left () pve_cluster:pvestack_hosts:count
          )
          <= count by (kube_cluster) (node:pvestack_node_info:placed)
          or
          count by (kube_cluster) (node:pvestack_node_info:placed)
