package generator

import (
	"cmp"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// panel holds what panels of every type share. The SDK has a builder for each type.
type panel struct {
	id                 uint32
	title, description string
	whyEmpty           string // shown in the place of data
	format             format
	width, height      uint32 // the grid is 24 wide
	queries            []*prometheus.DataqueryBuilder
	view               cog.Builder[dashboard.Panel]
}

// Build implements cog.Builder.
func (p panel) Build() (dashboard.Panel, error) {
	built, err := p.view.Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description, built.Datasource = &p.id, &p.title, &p.description, new(datasource())
	built.GridPos = &dashboard.GridPos{W: p.width, H: p.height}
	built.FieldConfig = cmp.Or(built.FieldConfig, dashboard.NewFieldConfigSource())
	defaults := &built.FieldConfig.Defaults
	defaults.Unit, defaults.Thresholds, defaults.Mappings = &p.format.unit, p.format.thresholds(), p.format.mappings()
	defaults.NoValue = &p.whyEmpty
	if built.Type == "stat" || built.Type == "bargauge" {
		defaults.Mappings = append(defaults.Mappings, plainWhenEmpty(p.whyEmpty))
	}
	for i, q := range p.queries {
		target, err := q.RefId(refID(i)).Datasource(datasource()).Build()
		if err != nil {
			return built, err
		}
		built.Targets = append(built.Targets, target)
	}
	return built, nil
}

func (p panel) sized(width, height uint32) panel {
	p.width, p.height = width, height
	return p
}

// Why a panel has no data, where several panels share the reason.
const (
	noProxmox     = "Proxmox is not read"
	noKubernetes  = "Kubernetes is not read"
	noPlacement   = "No node is matched to a guest"
	needsAPI      = "Needs the API"
	needsPVE9     = "Needs PVE 9"
	needsRules    = "Needs the recording rules"
	noGuestRuns   = "No guest runs"
	nothingToList = "None known"
)

// orElse says why the panel can be without data.
func (p panel) orElse(whyEmpty string) panel {
	p.whyEmpty = whyEmpty
	return p
}

// allOrElse is orElse for each of the panels that has no reason yet.
func allOrElse(whyEmpty string, panels ...panel) []panel {
	for i := range panels {
		panels[i].whyEmpty = cmp.Or(panels[i].whyEmpty, whyEmpty)
	}
	return panels
}

// plainWhenEmpty keeps the words from taking the color of the lowest threshold, which would read as good or bad news.
func plainWhenEmpty(words string) dashboard.ValueMapping {
	mapping := dashboard.NewSpecialValueMap()
	mapping.Options.Match = dashboard.SpecialValueMatchNull
	mapping.Options.Result = dashboard.ValueMappingResult{Text: &words, Color: new("text")}
	return dashboard.ValueMapping{SpecialValueMap: mapping}
}

func refID(index int) string { return string(rune('A' + index)) }

func instant(expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Expr(expr).Instant()
}

func lastValue() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

// figure shows one number. Its query is instant, so it never shows a value that has ended.
func figure(title, description string, f format, expr string) panel {
	return panel{
		title: title, description: description, format: f, width: 4, height: 3,
		queries: []*prometheus.DataqueryBuilder{instant(expr)},
		view: stat.NewPanelBuilder().ReduceOptions(lastValue()).
			Orientation(common.VizOrientationAuto).GraphMode(common.BigValueGraphModeNone),
	}
}

// bars shows how full each of some things is.
func bars(title, description, legend, expr string) panel {
	return panel{
		title: title, description: description, format: fullness(), width: 24, height: 8,
		queries: []*prometheus.DataqueryBuilder{instant("sort_desc(" + expr + ")").LegendFormat(legend)},
		view: bargauge.NewPanelBuilder().Min(0).Max(1).ReduceOptions(lastValue()).
			Orientation(common.VizOrientationHorizontal).DisplayMode(common.BarGaugeDisplayModeBasic),
	}
}

type line struct{ legend, expr string }

// graph shows lines over time.
func graph(title, description string, f format, lines ...line) panel {
	p := panel{
		title: title, description: description, format: f, width: 12, height: 8,
		view: timeseries.NewPanelBuilder().Min(0).ShowPoints(common.VisibilityModeNever).
			Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
			Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)),
	}
	for _, l := range lines {
		p.queries = append(p.queries, prometheus.NewDataqueryBuilder().Expr(l.expr).LegendFormat(l.legend).Range())
	}
	return p
}
