package generator

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

// column is a table's column of values. Its query's labels say in which row each one goes.
type column struct {
	title  string
	format format
	expr   string
}

// labelsOf adds only the labels of a query to a table.
func labelsOf(expr string) column { return column{expr: expr} }

// heading returns the title of a label's column.
func heading(label string) string {
	return map[string]string{
		"alertname": "Alert", "severity": "Severity", "subject": "About",
		"pve_cluster": "Proxmox cluster", "pve_host": "Host", "target_host": "Target", "replication_job": "Job", "zpool": "Pool", "check": "Check",
		"name": "Guest", "vmid": "VMID", "kind": "Kind", "state": "State",
		"kube_cluster": "Kubernetes cluster", "node": "Node", "method": "Matched by", "reason": "Reason", "resource": "Resource",
		"namespace": "Namespace", "workload_kind": "Kind", "workload": "Workload",
		"set": "Set", "fleet": "Fleet", "system": "System", "gameserver": "Game server", "ops_state": "Ops state",
	}[label]
}

// list shows a table of the labels and then the columns, sorted by the first label.
func list(title, description string, labels []string, columns ...column) panel {
	view := table.NewPanelBuilder().Filterable(true).MinWidth(90).
		SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(heading(labels[0]))})
	p := panel{title: title, description: description, format: format{unit: "none"}, width: 24, height: 8, view: view}

	order, titles, hidden := map[string]int{}, map[string]string{}, map[string]bool{"Time": true}
	for i, label := range labels {
		order[label], titles[label] = i, heading(label)
	}
	for i, c := range columns {
		p.queries = append(p.queries, instant(c.expr).Format(prometheus.PromQueryFormatTable))
		field := "Value" // Grafana adds the query's letter only if there are several
		if len(columns) > 1 {
			field += " #" + refID(i)
		}
		if c.title == "" {
			hidden[field] = true
			continue
		}
		order[field], titles[field] = len(labels)+i, c.title
		view.OverrideByName(c.title, c.format.properties())
	}
	view.Transformations([]dashboard.DataTransformerConfig{
		{Id: "merge", Options: struct{}{}},
		{Id: "organize", Options: map[string]any{"indexByName": order, "renameByName": titles, "excludeByName": hidden}},
	})
	return p
}
