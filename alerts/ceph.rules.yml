# Ceph's health, as Proxmox shows it. Needs recording.rules.yml. Ceph's own exporter and rules go deeper.
groups:
  - name: pvestack-ceph
    rules:
      # Without a majority of monitors Ceph reports nothing, and serves nothing.
      - alert: PvestackCephUnreadable
        expr: |
          max by (pve_cluster) (pvestack_source_up{part="ceph"}) == 0
          and on (pve_cluster) pvestack_source_up{part="status"} == 1
          and on (pve_cluster) last_over_time(pvestack_ceph_health[1d])
          unless on (pve_cluster) pvestack_accepted_finding{check="source_down"}
          unless on () setting:pvestack_alert_off{alert="PvestackCephUnreadable"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Ceph does not answer.
          description: >-
            Ceph of {{ $labels.pve_cluster }} does not answer. If its monitors have lost their majority, all I/O on it has
            stopped.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackcephunreadable'

      - alert: PvestackCephPaused
        expr: |
          group by (pve_cluster) (pvestack_ceph_flag{flag=~"pauserd|pausewr|full"})
          unless on (pve_cluster) pvestack_accepted_finding{check="ceph_paused"}
          unless on () setting:pvestack_alert_off{alert="PvestackCephPaused"}
        labels:
          severity: critical
        annotations:
          summary: Ceph is paused.
          description: >-
            Ceph of {{ $labels.pve_cluster }} is paused, so guests hang on their disks.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackcephpaused'

      # Ceph itself may call this only a warning.
      - alert: PvestackCephGroupsInactive
        expr: |
          max by (pve_cluster) (pvestack_ceph_placement_groups{state="inactive"}) > 0
          unless on (pve_cluster) pvestack_accepted_finding{check="ceph_groups_inactive"}
          unless on () setting:pvestack_alert_off{alert="PvestackCephGroupsInactive"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Ceph cannot serve some of its data.
          description: >-
            Ceph of {{ $labels.pve_cluster }} cannot read or write {{ $value }} of its placement groups, so guests hang on their
            disks.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackcephgroupsinactive'

      - alert: PvestackCephError
        expr: |
          group by (pve_cluster, check) (pvestack_ceph_check{severity="error"})
          unless on (pve_cluster) pvestack_accepted_finding{check="ceph_health"}
          unless on () setting:pvestack_alert_off{alert="PvestackCephError"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Ceph reports an error.
          description: >-
            Ceph of {{ $labels.pve_cluster }} reports the error {{ $labels.check }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackcepherror'

      # Two other alerts tell of flags and inactive groups. While a host is away, it is no news that its daemons are.
      - alert: PvestackCephWarning
        expr: |
          group by (pve_cluster, check) (pvestack_ceph_check{severity="warn", check!~"OSDMAP_FLAGS|OSD_FLAGS|PG_AVAILABILITY"})
          unless on (pve_cluster, check) (
            pvestack_ceph_check{check=~"MON_DOWN|OSD_(.+_)?DOWN|PG_DEGRADED|MDS_INSUFFICIENT_STANDBY"}
            and on (pve_cluster) (pvestack_host_state{state="offline"} == 1 or host:pvestack_host_maintenance:last == 1)
          )
          unless on (pve_cluster) pvestack_accepted_finding{check="ceph_health"}
          unless on () setting:pvestack_alert_off{alert="PvestackCephWarning"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Ceph reports a warning.
          description: >-
            Ceph of {{ $labels.pve_cluster }} reports the warning {{ $labels.check }}.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackcephwarning'

      # It waits for longer than a patch day lasts.
      - alert: PvestackCephFlagsSet
        expr: |
          group by (pve_cluster) (pvestack_ceph_check{check=~"OSDMAP_FLAGS|OSD_FLAGS"})
          unless on (pve_cluster) pvestack_accepted_finding{check="ceph_health"}
          unless on () setting:pvestack_alert_off{alert="PvestackCephFlagsSet"}
        for: 12h
        labels:
          severity: warning
        annotations:
          summary: A Ceph flag such as noout was left set.
          description: >-
            Ceph of {{ $labels.pve_cluster }} has had a flag such as noout for 12 hours. With it, Ceph may not restore the copies
            of a disk that fails.
          runbook_url: '{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}#pvestackcephflagsset'
