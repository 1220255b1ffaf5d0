// Package generator describes the Grafana dashboards. Its test writes them to the
// folder above when UPDATE_GOLDEN=1, and otherwise fails if they differ.
package generator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// tag is on all the dashboards, and is what links them.
const tag = "pvestack"

// Board describes a dashboard.
type Board struct {
	Name      string // of its file, and the end of its UID
	title     string
	whyEmpty  string // for the panels that give no reason of their own
	variables []*dashboard.QueryVariableBuilder
	events    []*dashboard.AnnotationQueryBuilder
	rows      []row // the first is titled with the question that the dashboard answers
}

type row struct {
	title  string
	panels []panel
}

// Boards returns all the dashboards.
func Boards() []Board {
	return []Board{
		stackBoard(), proxmoxBoard(), hostBoard(), guestBoard(), backupsBoard(), kubernetesBoard(), nodeBoard(), gameServersBoard(),
	}
}

// JSON returns the dashboard as Grafana imports it.
func (b Board) JSON() ([]byte, error) {
	//nolint:staticcheck // its successor is a format that older Grafanas cannot import
	builder := dashboard.NewDashboardBuilder("pvestack / "+b.title).
		Uid(tag+"-"+b.Name).
		Description(b.rows[0].title).
		Tags([]string{tag}).
		Time("now-6h", "now").
		Refresh("1m").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"))
	for _, v := range b.variables {
		builder.WithVariable(v)
	}
	for _, event := range b.events {
		builder.Annotation(event)
	}
	var id uint32
	for _, r := range b.rows {
		id++
		builder.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			p.id = id
			p.whyEmpty = cmp.Or(p.whyEmpty, b.whyEmpty)
			builder.WithPanel(p)
		}
	}
	built, err := builder.Build()
	if err != nil {
		return nil, fmt.Errorf("dashboard %s: %w", b.Name, err)
	}
	// The SDK's link builder would tuck the links away in a menu.
	built.Links = []dashboard.DashboardLink{
		{Title: tag, Type: dashboard.DashboardLinkTypeDashboards, Tags: []string{tag}, IncludeVars: true, KeepTime: true},
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(built)
	return out.Bytes(), err
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// variable offers the values that a label of the series had in the time range.
func variable(label, title, series string) *dashboard.QueryVariableBuilder {
	return queryVariable(label, title, fmt.Sprintf("label_values(%s, %s)", series, label))
}

func queryVariable(name, title, query string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).
		Label(title).
		Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Sort(dashboard.VariableSortAlphabeticalAsc)
}

// several lets a variable take many values, and starts it with all.
func several(v *dashboard.QueryVariableBuilder) *dashboard.QueryVariableBuilder {
	return v.Multi(true).IncludeAll(true).AllValue(".*").Current(dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: new("All")},
		Value: dashboard.StringOrArrayOfString{String: new("$__all")},
	})
}

// The clusters come from source_up, so that one that is down can still be chosen.

func pveClusterVariable() *dashboard.QueryVariableBuilder {
	return variable("pve_cluster", "Proxmox cluster", "pvestack_source_up")
}

func kubeClusterVariable() *dashboard.QueryVariableBuilder {
	return variable("kube_cluster", "Kubernetes cluster", "pvestack_source_up")
}
