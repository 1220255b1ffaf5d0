# An example for Alertmanager 0.22 or later. Put in your own receivers, and keep the inhibit rules.
route:
  receiver: chat
  group_by: [alertname, pve_cluster, kube_cluster, pbs_server]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: [severity="critical"]
      receiver: pager
      repeat_interval: 4h
    - matchers: [severity="info"]
      repeat_interval: 4d
    - matchers: [severity="none"]
      receiver: nobody

receivers:
  - name: nobody
  - name: pager
    webhook_configs:
      - url: https://pager.example.org/alerts
  - name: chat
    webhook_configs:
      - url: https://chat.example.org/alerts

inhibit_rules:
  # A dead host speaks for the guests, nodes and storages on it.
  - source_matchers: [alertname="PvestackHostOffline"]
    target_matchers: [alertname=~"Pvestack.+", alertname!="PvestackHostOffline"]
    equal: [pve_cluster, pve_host]

  - source_matchers: [alertname="PvestackHostNotBack"]
    target_matchers: [alertname="PvestackHostMaintenanceLong"]
    equal: [pve_cluster, pve_host]

  # With one host lost, it is no news that the cluster cannot spare another.
  - source_matchers: [alertname="PvestackHostOffline"]
    target_matchers: [alertname=~"PvestackHostLoss.+"]
    equal: [pve_cluster]

  # Without the QDevice's vote, it is no news that the cluster cannot spare a host's.
  - source_matchers: [alertname="PvestackQDeviceDisconnected"]
    target_matchers: [alertname="PvestackHostLossBreaksQuorum"]
    equal: [pve_cluster]

  # Without quorum it is not known which hosts are dead, so the cluster speaks for all of them.
  - source_matchers: [alertname="PvestackQuorumLost"]
    target_matchers: [alertname=~"Pvestack(Host|Guest|Node|QDevice|Replication|Backup).+"]
    equal: [pve_cluster]

  # A guest speaks for the node in it, and HA's failure or an I/O error for the guest.
  - source_matchers: [alertname=~"PvestackGuest(Down|IOError)"]
    target_matchers: [alertname=~"PvestackNode.+"]
    equal: [pve_cluster, vmid]
  - source_matchers: [alertname=~"PvestackGuest(HAFailed|IOError)"]
    target_matchers: [alertname="PvestackGuestDown"]
    equal: [pve_cluster, vmid]

  # A host that is short of a resource keeps all its guests waiting.
  - source_matchers: [alertname="PvestackHostPressure"]
    target_matchers: [alertname="PvestackGuestPressure"]
    equal: [pve_cluster, pve_host, resource]

  # What cannot be read, or does not run, leaves the answers about losing hosts unknown.
  - source_matchers: [alertname=~"Pvestack(SourcePartDown|HostUnreadable|HostStatisticsStalled|HAAgentStopped)"]
    target_matchers: [alertname="PvestackHostLossUnknown"]
    equal: [pve_cluster]

  - source_matchers: [alertname="PvestackHAAgentStopped"]
    target_matchers: [alertname="PvestackHostServiceDown", service="pve-ha-lrm"]
    equal: [pve_cluster, pve_host]

  - source_matchers: [alertname="PvestackBackupLockStale"]
    target_matchers: [alertname="PvestackGuestLockStale"]
    equal: [pve_cluster, vmid]

  # Of the alerts on a storage's space, only the most urgent is told.
  - source_matchers: [alertname="PvestackStorageAlmostFull"]
    target_matchers: [alertname=~"PvestackStorage(Filling|LowOnSpace)"]
    equal: [pve_cluster, pve_host, storage]
  - source_matchers: [alertname="PvestackStorageFilling"]
    target_matchers: [alertname="PvestackStorageLowOnSpace"]
    equal: [pve_cluster, pve_host, storage]

  - source_matchers: [alertname="PvestackDatastoreAlmostFull"]
    target_matchers: [alertname="PvestackDatastoreFillingUp"]
    equal: [pbs_server, datastore]

  - source_matchers: [alertname="PvestackCephPaused"]
    target_matchers: [alertname="PvestackCephFlagsSet"]
    equal: [pve_cluster]
  - source_matchers: [alertname="PvestackCephUnreadable"]
    target_matchers: [alertname="PvestackSourcePartDown", part="ceph"]
    equal: [pve_cluster]
