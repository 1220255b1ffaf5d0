# The other rule files and the stack dashboard read these series, so load this file with any of them.
#
# Throughout, a raw series is first reduced by its own labels. That folds exporter replicas into one answer.
groups:
  # To change a threshold, turn off an alert or move the runbooks, record a setting:pvestack_ series in a rule file of your
  # own, as settings.example.yml does. Each alert ends with the lines that let a setting, or an accepted finding, silence it.
  - name: pvestack-settings
    rules:
      - {record: "default:pvestack_threshold", labels: {name: storage_filling_ratio}, expr: vector(0.8)}
      - {record: "default:pvestack_threshold", labels: {name: storage_warning_ratio}, expr: vector(0.85)}
      - {record: "default:pvestack_threshold", labels: {name: storage_critical_ratio}, expr: vector(0.95)}
      - {record: "default:pvestack_threshold", labels: {name: datastore_days_left}, expr: vector(14)}
      - {record: "default:pvestack_threshold", labels: {name: cpu_pressure_ratio}, expr: vector(0.4)}
      - {record: "default:pvestack_threshold", labels: {name: io_pressure_ratio}, expr: vector(0.4)}
      - {record: "default:pvestack_threshold", labels: {name: memory_pressure_ratio}, expr: vector(0.1)}
      - {record: "default:pvestack_threshold", labels: {name: host_cpu_usage_ratio}, expr: vector(0.9)}
      - {record: "default:pvestack_threshold", labels: {name: host_iowait_ratio}, expr: vector(0.2)}
      - {record: "default:pvestack_threshold", labels: {name: host_memory_ratio}, expr: vector(0.9)}
      - {record: "default:pvestack_threshold", labels: {name: host_promised_memory_factor}, expr: vector(1)}
      - {record: "default:pvestack_threshold", labels: {name: guest_disk_ratio}, expr: vector(0.9)}
      - {record: "default:pvestack_threshold", labels: {name: guest_filesystem_ratio}, expr: vector(0.9)}
      - {record: "default:pvestack_threshold", labels: {name: thin_pool_metadata_ratio}, expr: vector(0.8)}
      - {record: "default:pvestack_threshold", labels: {name: disk_life_left_ratio}, expr: vector(0.1)}
      - {record: "default:pvestack_threshold", labels: {name: certificate_days}, expr: vector(10)}
      - {record: "default:pvestack_threshold", labels: {name: clock_offset_seconds}, expr: vector(5)}
      - {record: "default:pvestack_threshold", labels: {name: replication_late_hours}, expr: vector(3)}
      - {record: "default:pvestack_threshold", labels: {name: replication_idle_days}, expr: vector(7)}
      - {record: "default:pvestack_threshold", labels: {name: node_requests_ratio}, expr: vector(0.9)}
      - {record: "default:pvestack_threshold", labels: {name: gameserver_crashes}, expr: vector(3)}

      - record: current:pvestack_threshold
        expr: max by (name) (setting:pvestack_threshold or on (name) default:pvestack_threshold)

      # Hosts and guests share these.
      - record: resource:pvestack_pressure_threshold:ratio
        expr: |
          max by (resource) (
            label_replace(current:pvestack_threshold{name=~".+_pressure_ratio"}, "resource", "$1", "name", "(.+)_pressure_ratio")
          )

      # One series, whose url is the page of runbooks: your own, else that of the exporter that has run longest, else the .deb's.
      - record: current:pvestack_runbooks
        expr: |
          group by (url) (
            topk(1, setting:pvestack_runbooks)
            or on ()
            label_replace(
              bottomk(1, pvestack_config_last_reload_success_timestamp_seconds{instance=~".+:[0-9]+"}),
              "url", "http://$1/runbooks", "instance", "(.+)"
            )
            or on ()
            label_replace(vector(1), "url", "file:///usr/share/doc/pvestack-exporter/docs/runbooks.md", "", "")
          )

      # A finding calls a set or a fleet a workload. That of a crash loop comes and goes, so look back as far as its alert does.
      - record: set:pvestack_accepted_finding:recent
        expr: |
          group by (check, kube_cluster, namespace, set, fleet) (
            label_replace(
              last_over_time(pvestack_accepted_finding{check=~"gameservers_.+", workload_kind!="Fleet"}[15m]),
              "set", "$1", "workload", "(.*)"
            )
            or
            label_replace(
              last_over_time(pvestack_accepted_finding{check=~"gameservers_.+", workload_kind="Fleet"}[15m]),
              "fleet", "$1", "workload", "(.*)"
            )
          )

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

      # A datastore can share its file system, so what is left for it says more than the capacity.
      - record: datastore:pvestack_pbs_datastore_usage:ratio
        expr: |
          max by (pbs_server, datastore) (
            pvestack_pbs_datastore_usage_bytes / (pvestack_pbs_datastore_usage_bytes + pvestack_pbs_datastore_available_bytes > 0)
          )

      # 1 for each Proxmox storage that is a datastore whose space is known. The datastore's alerts then speak for it.
      - record: storage:pvestack_storage_backup_server_info:measured
        expr: |
          group by (pve_cluster, storage) (
            pvestack_storage_backup_server_info and on (pbs_server, datastore) pvestack_pbs_datastore_usage_bytes
          )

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
