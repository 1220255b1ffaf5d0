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

// since shows a timestamp as the time from now.
func since(title, expr string) column {
	return column{title, format{unit: "dateTimeFromNow"}, "1000 * " + expr}
}

// heading returns the title of a label's column.
func heading(label string) string {
	return map[string]string{
		"alertname": "Alert", "severity": "Severity", "subject": "About", "source": "Source", "part": "Part", "what": "Gap",
		"pve_cluster": "Proxmox cluster", "pve_host": "Host", "address": "Address", "version": "Version", "mode": "Mode",
		"target_host": "Target", "replication_job": "Job", "zpool": "Pool", "device": "Disk", "check": "Check", "flag": "Flag",
		"storage": "Storage", "content": "Content", "service": "Service",
		"name": "Guest", "vmid": "VMID", "kind": "Kind", "state": "State", "lock": "Lock", "pool": "Pool", "tags": "Tags",
		"requested": "Requested state", "mountpoint": "Mount point",
		"pbs_server": "Backup server", "datastore": "Datastore", "type": "Type", "id": "Job",
		"kube_cluster": "Kubernetes cluster", "node": "Node", "method": "Matched by", "reason": "Reason", "resource": "Resource",
		"kubelet_version": "Kubelet", "os_image": "System", "internal_ip": "Address", "role": "Role", "condition": "Condition",
		"status": "Status", "key": "Key", "value": "Value of key", "effect": "Effect",
		"namespace": "Namespace", "workload_kind": "Kind", "workload": "Workload", "claim": "Claim",
		"set": "Set", "fleet": "Fleet", "system": "System", "gameserver": "Game server", "ops_state": "Ops state",
	}[label]
}

// list shows a table of the labels and then the columns, sorted by the first label.
// Each host, guest and node links to its own dashboard.
func list(title, description string, labels []string, columns ...column) panel {
	view := table.NewPanelBuilder().Filterable(true).MinWidth(90).
		SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(heading(labels[0]))})
	p := panel{title: title, description: description, format: format{unit: "none"}, width: 24, height: 8, view: view}

	// The reason for an empty table would also fill each empty cell.
	view.OverrideByRegexp(".*", []dashboard.DynamicConfigValue{{Id: "noValue", Value: ""}})

	order, titles, hidden := map[string]int{}, map[string]string{}, map[string]bool{"Time": true}
	for i, label := range labels {
		order[label], titles[label] = i, heading(label)
		if link := linkOf(label, labels); link != nil {
			view.OverrideByName(heading(label), []dashboard.DynamicConfigValue{{Id: "links", Value: []dataLink{*link}}})
		}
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
