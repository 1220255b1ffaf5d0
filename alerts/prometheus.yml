# An example for a Prometheus, an Alertmanager and an exporter on one machine. Paths are relative to this file.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - "*.rules.yml"
  # Add your own settings here: see settings.example.yml.

alerting:
  alertmanagers:
    - static_configs:
        - targets: [localhost:9093]

scrape_configs:
  - job_name: pvestack # any name will do
    honor_labels: true # a target label called namespace or node must not displace the exporter's
    static_configs:
      - targets: [localhost:10221] # list both replicas if you run two
