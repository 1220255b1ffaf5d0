package monitoring

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

func TestPromtoolPasses(t *testing.T) {
	for _, args := range [][]string{
		append([]string{"check", "config", "--lint-fatal"}, shipped(t, "alerts/prometheus.yml")...),
		append([]string{"check", "rules", "--lint=all", "--lint-fatal"}, shipped(t, "alerts/*.rules.yml")...),
		append([]string{"check", "rules", "--lint=all", "--lint-fatal"}, shipped(t, "alerts/settings.example.yml")...),
		append([]string{"test", "rules"}, shipped(t, "alerts/tests/*.yml")...),
	} {
		rig.Output(t, exec.Command(rig.Tool(t, "promtool"), args...))
	}
}

func shippedAlerts(t *testing.T) []rule {
	t.Helper()
	return slices.DeleteFunc(shippedRules(t), func(r rule) bool { return r.Alert == "" })
}

func TestEachAlertIsTestedFiringAndNot(t *testing.T) {
	firing, quiet := map[string]bool{}, map[string]bool{}
	for _, path := range shipped(t, "alerts/tests/*.yml") {
		var file struct {
			Tests []struct {
				Cases []struct {
					Alertname string
					Expected  []yaml.Node `yaml:"exp_alerts"`
				} `yaml:"alert_rule_test"`
			}
		}
		rig.Must(t, yaml.Unmarshal([]byte(read(t, path)), &file))
		for _, test := range file.Tests {
			for _, c := range test.Cases {
				firing[c.Alertname] = firing[c.Alertname] || len(c.Expected) > 0
				quiet[c.Alertname] = quiet[c.Alertname] || len(c.Expected) == 0
			}
		}
	}
	for _, a := range shippedAlerts(t) {
		if !firing[a.Alert] || !quiet[a.Alert] {
			t.Errorf("%s: tested firing: %t, tested not firing: %t", a.Alert, firing[a.Alert], quiet[a.Alert])
		}
	}
}

// A misspelt metric on the right of an "unless" would not make its query fail or come back empty.
func TestQueriesNameOnlyWhatExists(t *testing.T) {
	known := read(t, shipped(t, "docs/metrics.md")[0])
	known += "`setting:pvestack_threshold` `setting:pvestack_alert_off` `setting:pvestack_runbooks`" // which users record
	for _, r := range shippedRules(t) {
		known += "`" + r.Record + "`"
	}
	metric := regexp.MustCompile(`[\w:]*pvestack_[\w:]+`)
	for _, q := range shippedQueries(t) {
		for _, name := range metric.FindAllString(q.expr, -1) {
			if !strings.Contains(known, "`"+histogramOf(name)+"`") {
				t.Errorf("%s reads %s, which is neither exported nor recorded", q.name, name)
			}
		}
	}
}
