rule_files: [../recording.rules.yml, ../ceph.rules.yml]
group_eval_order: [pvestack-settings, pvestack-history, pvestack-capacity, pvestack-ceph]

tests:
  - name: a healthy Ceph is silent, and so is a short patch day
    interval: 5m
    input_series:
      - {series: 'pvestack_source_up{pve_cluster="lab", part="status"}', values: 1x200}
      - {series: 'pvestack_source_up{pve_cluster="lab", part="ceph"}', values: 1x200}
      - {series: 'pvestack_ceph_health{pve_cluster="lab", status="ok"}', values: 1x200}
      - {series: 'pvestack_ceph_placement_groups{pve_cluster="lab", state="inactive"}', values: 0x200}
      - {series: 'pvestack_ceph_placement_groups{pve_cluster="lab", state="unclean"}', values: 9x200}
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSD_FLAGS", severity="warn"}', values: 1x100 stale}
    alert_rule_test:
      - {eval_time: 8h, alertname: PvestackCephUnreadable}
      - {eval_time: 8h, alertname: PvestackCephGroupsInactive}
      - {eval_time: 8h, alertname: PvestackCephError}
      - {eval_time: 8h, alertname: PvestackCephWarning}
      - {eval_time: 8h, alertname: PvestackCephFlagsSet}
      - {eval_time: 13h, alertname: PvestackCephFlagsSet}

  - name: Ceph stops answering; other never had one, and nothing of gone can be read
    input_series:
      - {series: 'pvestack_source_up{pve_cluster="lab", part="status"}', values: 1x30}
      - {series: 'pvestack_source_up{pve_cluster="lab", part="ceph", instance="a"}', values: 1x4 0x25}
      - {series: 'pvestack_source_up{pve_cluster="lab", part="ceph", instance="b"}', values: 1x9 0x20}
      - {series: 'pvestack_ceph_health{pve_cluster="lab", status="ok"}', values: 1x9 stale}
      - {series: 'pvestack_source_up{pve_cluster="other", part="status"}', values: 1x30}
      - {series: 'pvestack_source_up{pve_cluster="other", part="ceph"}', values: 0x30}
      - {series: 'pvestack_source_up{pve_cluster="gone", part="status"}', values: 1 0x29}
      - {series: 'pvestack_source_up{pve_cluster="gone", part="ceph"}', values: 1 0x29}
      - {series: 'pvestack_ceph_health{pve_cluster="gone", status="ok"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackCephUnreadable}
      - eval_time: 15m
        alertname: PvestackCephUnreadable
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab}
            exp_annotations:
              summary: Ceph does not answer.
              description: Ceph of lab does not answer. If its monitors have lost their majority, all I/O on it has stopped.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcephunreadable

  - name: inactive groups page, though Ceph only warns
    input_series:
      - {series: 'pvestack_ceph_placement_groups{pve_cluster="lab", state="inactive", instance="a"}', values: 24x20}
      - {series: 'pvestack_ceph_placement_groups{pve_cluster="lab", state="inactive", instance="b"}', values: 24x20}
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="PG_AVAILABILITY", severity="warn"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackCephGroupsInactive}
      - eval_time: 5m
        alertname: PvestackCephGroupsInactive
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab}
            exp_annotations:
              summary: Ceph cannot serve some of its data.
              description: Ceph of lab cannot read or write 24 of its placement groups, so guests hang on their disks.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcephgroupsinactive
      - {eval_time: 20m, alertname: PvestackCephWarning}

  - name: an error
    input_series:
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSD_FULL", severity="error", instance="a"}', values: 1x20}
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSD_FULL", severity="error", instance="b"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: PvestackCephError}
      - eval_time: 5m
        alertname: PvestackCephError
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab, check: OSD_FULL}
            exp_annotations:
              summary: Ceph reports an error.
              description: Ceph of lab reports the error OSD_FULL.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcepherror
      - {eval_time: 20m, alertname: PvestackCephWarning}

  - name: a host that is offline, and then in maintenance, speaks for its daemons only
    input_series:
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSD_DOWN", severity="warn"}', values: 1x80}
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSD_HOST_DOWN", severity="warn"}', values: 1x59 stale}
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSD_NEARFULL", severity="warn"}', values: 1x59 stale}
      - {series: 'pvestack_host_state{pve_cluster="lab", pve_host="pve1", state="offline"}', values: 1x29 0x50}
      - {series: 'pvestack_host_maintenance{pve_cluster="lab", pve_host="pve1"}', values: 0x29 1x29 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PvestackCephWarning}
      - eval_time: 15m
        alertname: PvestackCephWarning
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, check: OSD_NEARFULL}
            exp_annotations:
              summary: Ceph reports a warning.
              description: Ceph of lab reports the warning OSD_NEARFULL.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcephwarning
      - eval_time: 59m
        alertname: PvestackCephWarning
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, check: OSD_NEARFULL}
            exp_annotations:
              summary: Ceph reports a warning.
              description: Ceph of lab reports the warning OSD_NEARFULL.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcephwarning
      - {eval_time: 74m, alertname: PvestackCephWarning}
      - eval_time: 75m
        alertname: PvestackCephWarning
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, check: OSD_DOWN}
            exp_annotations:
              summary: Ceph reports a warning.
              description: Ceph of lab reports the warning OSD_DOWN.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcephwarning

  - name: noout is forgotten
    interval: 5m
    input_series:
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSDMAP_FLAGS", severity="warn"}', values: 1x150}
      - {series: 'pvestack_ceph_check{pve_cluster="lab", check="OSD_FLAGS", severity="warn"}', values: 1x150}
    alert_rule_test:
      - {eval_time: 11h59m, alertname: PvestackCephFlagsSet}
      - eval_time: 12h
        alertname: PvestackCephFlagsSet
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab}
            exp_annotations:
              summary: A Ceph flag such as noout was left set.
              description: Ceph of lab has had a flag such as noout for 12 hours. With it, Ceph may not restore the copies of a disk that fails.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcephflagsset

  - name: a pause is told at once, and noout is not
    input_series:
      - {series: 'pvestack_ceph_flag{pve_cluster="lab", flag="noout"}', values: 1 1}
      - {series: 'pvestack_ceph_flag{pve_cluster="lab", flag="pauserd"}', values: _ 1}
      - {series: 'pvestack_ceph_flag{pve_cluster="lab", flag="pausewr"}', values: _ 1}
    alert_rule_test:
      - {eval_time: 0m, alertname: PvestackCephPaused}
      - eval_time: 1m
        alertname: PvestackCephPaused
        exp_alerts:
          - exp_labels: {severity: critical, pve_cluster: lab}
            exp_annotations:
              summary: Ceph is paused.
              description: Ceph of lab is paused, so guests hang on their disks.
              runbook_url: file:///usr/share/doc/pvestack-exporter/docs/runbooks.md#pvestackcephpaused
