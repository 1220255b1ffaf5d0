module github.com/pvestack/pvestack_exporter/dashboards/generator

go 1.26.0

require github.com/grafana/grafana-foundation-sdk/go v0.0.22
