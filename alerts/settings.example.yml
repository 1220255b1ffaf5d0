# Your own settings for the alerts. Copy this file, keep the lines that you need, and add the copy to rule_files in
# Prometheus's config. docs/alert-reference.md lists the thresholds and the alerts.
groups:
  - name: my-pvestack-settings
    rules:
      # Warn of a storage from 90%.
      - {record: "setting:pvestack_threshold", labels: {name: storage_warning_ratio}, expr: vector(0.9)}

      # Never raise this alert.
      - {record: "setting:pvestack_alert_off", labels: {alert: PvestackNoFreeGameServer}, expr: vector(1)}

      # Link each alert to its heading on this page.
      - {record: "setting:pvestack_runbooks", labels: {url: "https://git.example.org/runbooks.md"}, expr: vector(1)}
