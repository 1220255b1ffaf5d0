// Package monitoring tests the files in alerts/ and dashboards/ on the real programs.
package monitoring

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// soon is a generous limit for what should take a few seconds.
const soon = 60 * time.Second

// shipped returns the paths of the checkout's files that match.
func shipped(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(rig.Root(), pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	rig.Must(t, err)
	return string(data)
}

type rule struct {
	Alert, Record, Expr string
	Labels, Annotations map[string]string
}

func shippedRules(t *testing.T) []rule {
	t.Helper()
	var rules []rule
	for _, path := range shipped(t, "alerts/*.rules.yml") {
		var file struct{ Groups []struct{ Rules []rule } }
		rig.Must(t, yaml.Unmarshal([]byte(read(t, path)), &file))
		for _, group := range file.Groups {
			rules = append(rules, group.Rules...)
		}
	}
	return rules
}

// query is one of a rule or of a panel, with the variables filled in.
type query struct {
	name   string // of the rule, or dashboard/panel/letter
	choice string // the guest or node that the dashboard shows, unless it is the first of choices
	expr   string
	ranged bool
}

type variable struct {
	Name, Type, Query, Regex string
	AllValue                 string
}

type dashboard struct {
	name        string
	Templating  struct{ List []variable }
	Annotations struct{ List []struct{ Name, Expr string } }
	Panels      []panel
}

type panel struct {
	Title, Type string
	FieldConfig struct{ Defaults struct{ NoValue string } }
	Targets     []struct {
		RefID, Expr string
		Range       bool
	}
}

func shippedDashboards(t *testing.T) []dashboard {
	t.Helper()
	var dashboards []dashboard
	for _, path := range shipped(t, "dashboards/*.json") {
		d := dashboard{name: strings.TrimSuffix(filepath.Base(path), ".json")}
		rig.Must(t, json.Unmarshal([]byte(read(t, path)), &d))
		dashboards = append(dashboards, d)
	}
	return dashboards
}

// choices returns the objects that a dashboard of a single one is tried with. No one object has data for every panel.
func (d dashboard) choices() (variable string, values []string) {
	switch d.name {
	case "guest":
		return "vmid", []string{"111", "200", "203", "202"}
	case "node":
		return "node", []string{"worker-1", "worker-2", "control-1"}
	}
	return "", []string{""}
}

// fill chooses All for the variables that have it, and else the clusters lab and prod and an
// object of theirs, unless chosen names another. It ends the test on a variable that the dashboard does not declare.
func (d dashboard) fill(t *testing.T, expr string, chosen map[string]string) string {
	t.Helper()
	defaults := map[string]string{"pve_cluster": "lab", "kube_cluster": "prod", "pve_host": "pve1", "vmid": "111", "node": "worker-1"}
	values := map[string]string{"__rate_interval": "10m", "__range": "10m", "__interval": "1s", "1": "$1"}
	for _, v := range d.Templating.List {
		values[v.Name] = cmp.Or(v.AllValue, defaults[v.Name])
	}
	return os.Expand(expr, func(name string) string {
		if values[name] == "" {
			t.Fatalf("%s has no variable %s: %s", d.name, name, expr)
		}
		return cmp.Or(chosen[name], values[name])
	})
}

func shippedQueries(t *testing.T) map[string]query {
	t.Helper()
	queries := map[string]query{}
	add := func(q query) {
		if _, taken := queries[q.String()]; taken {
			t.Fatalf("two queries are called %s", q)
		}
		queries[q.String()] = q
	}
	for _, r := range shippedRules(t) {
		add(query{name: r.Alert + r.Record + r.Labels["name"], expr: r.Expr})
	}
	for _, d := range shippedDashboards(t) {
		variable, values := d.choices()
		for i, value := range values {
			for _, panel := range d.Panels {
				for _, target := range panel.Targets {
					q := query{name: d.name + "/" + panel.Title + "/" + target.RefID, ranged: target.Range}
					q.expr = d.fill(t, target.Expr, map[string]string{variable: value})
					if i > 0 {
						q.choice = value
					}
					add(q)
				}
			}
		}
	}
	return queries
}

func (q query) String() string { return strings.TrimSpace(q.name + " " + q.choice) }

// hasten divides the delays in a rule file or an Alertmanager config, which keeps their order.
func hasten(t *testing.T, config string, factor model.Duration) string {
	t.Helper()
	delay := regexp.MustCompile(`(?m)^( +(?:for|keep_firing_for|group_wait|group_interval): )(\w+)$`)
	return delay.ReplaceAllStringFunc(config, func(line string) string {
		parts := delay.FindStringSubmatch(line)
		d, err := model.ParseDuration(parts[2])
		rig.Must(t, err)
		return fmt.Sprintf("%s%dms", parts[1], time.Duration(d/factor).Milliseconds())
	})
}

// startPrometheus runs the example config and the rules, faster by a factor.
// The Alertmanager's address may be empty.
func startPrometheus(t *testing.T, factor model.Duration, alertmanager string, exporters ...string) *rig.Prometheus {
	t.Helper()
	return startPrometheusWith(t, "", factor, alertmanager, exporters...)
}

// startPrometheusWith is startPrometheus with the text of a user's file of settings.
func startPrometheusWith(t *testing.T, settings string, factor model.Duration, alertmanager string, exporters ...string) *rig.Prometheus {
	t.Helper()
	rules := t.TempDir()
	rig.Must(t, os.WriteFile(filepath.Join(rules, "own.rules.yml"), []byte(settings), 0o600))
	for _, path := range shipped(t, "alerts/*.rules.yml") {
		rig.Must(t, os.WriteFile(filepath.Join(rules, filepath.Base(path)), []byte(hasten(t, read(t, path), factor)), 0o600))
	}
	config := strings.NewReplacer(
		"30s", "1s",
		"*.rules.yml", filepath.Join(rules, "*.rules.yml"),
		"localhost:9093", alertmanager,
		"localhost:10221", strings.Join(exporters, ", "),
	).Replace(read(t, shipped(t, "alerts/prometheus.yml")[0]))
	if strings.Contains(config, "localhost") {
		t.Fatalf("the example has a target that this test did not start:\n%s", config)
	}
	return rig.StartPrometheus(t, config, t.TempDir(), "--scrape.discovery-reload-interval=100ms", "--rules.alert.resend-delay=10s")
}

// await waits until the query has a result.
func await(t *testing.T, p *rig.Prometheus, expr string) {
	t.Helper()
	rig.Eventually(t, soon, func() error {
		if len(p.Vector(t, expr)) == 0 {
			return fmt.Errorf("no result for %s; the alerts are:\n%v", expr, p.Vector(t, "ALERTS"))
		}
		return nil
	})
}

// awaitEach waits until the check has passed for each item. It tries again only those that failed, and
// its limit starts after the first round, since that takes long on a busy machine.
func awaitEach[T any](t *testing.T, items []T, check func(T) error) {
	t.Helper()
	start := time.Now()
	round := func() error {
		var errs []error
		items = slices.DeleteFunc(items, func(item T) bool {
			if time.Since(start) > rig.MaxRunTime {
				t.Fatalf("the checks have not ended within %v, and were at %v", rig.MaxRunTime, item)
			}
			err := check(item)
			errs = append(errs, err)
			return err == nil
		})
		return errors.Join(errs...)
	}
	if round() != nil {
		rig.Eventually(t, 2*soon, round)
	}
}
