package monitoring

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

func checkVariables(t *testing.T, p *rig.Prometheus) {
	t.Helper()
	want := map[string]string{
		"pve_cluster":  "[gone lab pair rest split uneven]",
		"pve_host":     "[pve1 pve2 pve3 pve4]",
		"vmid":         "[101 102 103 111 112 113 200 201 202 203 400]",
		"kube_cluster": "[edge prod]",
		"pbs_server":   "[dead vault]",
		"namespace":    "[default]",
		"node":         "[control-1 control-2 control-3 metal worker-1 worker-2 worker-3]",
	}
	for _, d := range shippedDashboards(t) {
		for _, v := range d.Templating.List {
			if v.Type == "datasource" {
				continue
			}
			if got := offered(t, p, d.fill(t, v.Query, nil), v.Regex); fmt.Sprint(got) != want[v.Name] {
				t.Errorf("%s: %s offers %v; want %s", d.name, v.Name, got, want[v.Name])
			}
		}
	}
}

// offered runs a variable's query as Grafana does, and returns its values.
func offered(t *testing.T, p *rig.Prometheus, query, regex string) []string {
	t.Helper()
	var values []string
	if expr, ok := strings.CutPrefix(query, "query_result"); ok {
		pattern := regexp.MustCompile(strings.Trim(regex, "/"))
		for _, sample := range p.Vector(t, expr) {
			if match := pattern.FindStringSubmatch(sample.Metric.String()); match != nil {
				values = append(values, match[pattern.SubexpIndex("value")])
			}
		}
		slices.Sort(values)
		return slices.Compact(values)
	}
	parts := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(query)
	if parts == nil {
		t.Fatalf("cannot run the variable %s", query)
	}
	labels, _, _, err := p.LabelValues(t.Context(), parts[2], parts[1:2], time.Now().Add(-time.Hour), time.Now())
	rig.Must(t, err)
	for _, label := range labels {
		values = append(values, string(label))
	}
	return values
}

// lines returns what a graph of the query shows between two times.
func lines(t *testing.T, p *rig.Prometheus, expr string, start, end time.Time) model.Matrix {
	t.Helper()
	result, _, _, err := p.QueryRange(t.Context(), expr, promv1.Range{Start: start, End: end, Step: 250 * time.Millisecond})
	matrix, ok := result.(model.Matrix)
	if err != nil || !ok {
		t.Fatalf("%s: got %v, %v", expr, result, err)
	}
	return matrix
}

// The neighbours of a node that migrates do change, so only the first choice of each dashboard counts.
func checkGraphs(t *testing.T, p *rig.Prometheus, queries map[string]query, since time.Time) {
	t.Helper()
	for _, q := range queries {
		if !q.ranged || q.choice != "" {
			continue
		}
		now := time.Now()
		if got, want := len(lines(t, p, q.expr, since, now)), len(q.ask(t, p, now)); got != want {
			t.Errorf("%s has %d lines, want %d", q, got, want)
		}
	}
}

// checkAnnotations looks at guest 112, which has moved to pve3 since the time, and at 111, which has stayed.
func checkAnnotations(t *testing.T, p *rig.Prometheus, since time.Time) {
	t.Helper()
	boards := shippedDashboards(t)
	d := boards[slices.IndexFunc(boards, func(d dashboard) bool { return d.name == "guest" })]
	marks := func(index int, vmid string) model.Matrix {
		expr := d.fill(t, d.Annotations.List[index].Expr, map[string]string{"vmid": vmid, "__rate_interval": "4s"})
		return lines(t, p, expr, since, time.Now())
	}
	if moved := marks(0, "112"); len(moved) != 1 || moved[0].Metric["pve_host"] != "pve3" {
		t.Errorf("the guest that moved has the migrations %v", moved)
	}
	if stayed := marks(0, "111"); len(stayed) != 0 {
		t.Errorf("the guest that stayed has the migrations %v", stayed)
	}
	const started = 1_700_000_060_000 // in milliseconds, a minute after its host
	elsewhen := func(v model.SamplePair) bool { return max(v.Value-started, started-v.Value) > 30_000 }
	if starts := marks(1, "111"); len(starts) != 1 || slices.ContainsFunc(starts[0].Values, elsewhen) {
		t.Errorf("want one start at %d, got %v", started, starts)
	}
}

// The busiest guests change at each round, so that a plain topk would draw many more than ten.
func TestGraphsStayReadableWithAThousandGuests(t *testing.T) {
	const maxLines = 20
	c, prod := pvetest.Large(20, 1000), healthyProd()
	for _, g := range c.Guests[:100] {
		prod.nodes[g.Name] = rig.Node(g.Name, g.UUID)
	}
	dir, prodFile := c.Write(t, t.TempDir()), filepath.Join(t.TempDir(), "prod.yaml")
	prod.write(t, prodFile)
	e := rig.StartExporter(t, "--proxmox.dir="+dir, "--proxmox.name=lab", "--proxmox.max-sample-age=0s",
		"--kubernetes.dump="+prodFile, "--kubernetes.name=prod")
	p, started := startPrometheus(t, 1, "", e.Address), time.Now()
	for round := range 4 {
		for i := range 100 {
			c.Guests[100*round+i].CPU = float64(2 + round)
		}
		c.Write(t, dir)
		await(t, p, fmt.Sprintf("count(pvestack_guest_cpu_usage_cores == 4 * %d) == 100", 2+round))
	}
	drawn := map[string]int{}
	for _, d := range shippedDashboards(t) {
		for _, panel := range d.Panels {
			for _, target := range panel.Targets {
				if panel.Type == "timeseries" || panel.Type == "bargauge" {
					expr := d.fill(t, target.Expr, map[string]string{"pve_host": "pve00", "vmid": "1000", "node": "vm-0", "__range": "1m"})
					now := time.Now()
					start := map[bool]time.Time{true: started, false: now}[target.Range]
					drawn[d.name+"/"+panel.Title] += len(lines(t, p, expr, start, now))
				}
			}
		}
	}
	for name, count := range drawn {
		if count > maxLines {
			t.Errorf("%s draws %d lines", name, count)
		}
	}
	if drawn["proxmox/Guest CPU"] != 10 || drawn["host/Guest CPU"] != 10 {
		t.Errorf("want ten guests in the graphs of CPU, got %v", drawn)
	}
}

// The .deb reads the files of a host, and no Kubernetes. No panel may then blame the source or the host.
func TestEmptyPanelsSayWhyWithTheDebsDefaults(t *testing.T) {
	e := rig.StartExporter(t, "--proxmox.dir="+healthyLab().Write(t, t.TempDir()), "--proxmox.max-sample-age=0s")
	p := startPrometheus(t, 1, "", e.Address)
	untrue := []string{"Proxmox is not read", "The host is down or silent", "Not known to run", "No guest runs", "No exporter is scraped"}
	rig.Eventually(t, soon, func() error {
		for _, d := range shippedDashboards(t) {
			for _, panel := range d.Panels {
				series := 0
				for _, target := range panel.Targets {
					series += len(p.Vector(t, d.fill(t, target.Expr, nil)))
				}
				if words := panel.FieldConfig.Defaults.NoValue; series == 0 && slices.Contains(untrue, words) {
					return fmt.Errorf("%s/%s is empty, and says: %s", d.name, panel.Title, words)
				}
			}
		}
		return nil
	})
}
