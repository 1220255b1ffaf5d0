package monitoring

import (
	"os/exec"
	"path/filepath"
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

func TestEachAlertHasARunbookWithCommands(t *testing.T) {
	const docs = "https://github.com/pvestack/pvestack_exporter/blob/main/docs/"
	sections := map[string]string{}
	for _, page := range shipped(t, "docs/*.md") {
		for _, section := range strings.Split(read(t, page), "\n### ")[1:] {
			heading, body, _ := strings.Cut(section, "\n")
			sections[docs+filepath.Base(page)+"#"+strings.ToLower(heading)] = body
		}
	}
	for _, a := range shippedAlerts(t) {
		severity, runbook := a.Labels["severity"], sections[a.Annotations["runbook_url"]]
		if !slices.Contains([]string{"critical", "warning", "info"}, severity) || a.Annotations["summary"] == "" || a.Annotations["description"] == "" {
			t.Errorf("%s lacks a severity, a summary or a description", a.Alert)
		}
		if !strings.HasSuffix(a.Annotations["runbook_url"], "#"+strings.ToLower(a.Alert)) || !strings.Contains(runbook, "```sh") {
			t.Errorf("%s: %s is not its own section with commands", a.Alert, a.Annotations["runbook_url"])
		}
		if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(runbook)), severity+" after ") {
			t.Errorf("%s: the runbook does not begin with its severity, %s", a.Alert, severity)
		}
	}
}

// A misspelt metric on the right of an "unless" would not make its query fail or come back empty.
func TestQueriesNameOnlyWhatExists(t *testing.T) {
	known := read(t, shipped(t, "docs/metrics.md")[0])
	for _, r := range shippedRules(t) {
		known += "`" + r.Record + "`"
	}
	metric := regexp.MustCompile(`[\w:]*pvestack_[\w:]+`)
	for _, q := range shippedQueries(t) {
		for _, name := range metric.FindAllString(q.expr, -1) {
			if !strings.Contains(known, "`"+name+"`") {
				t.Errorf("%s reads %s, which is neither exported nor recorded", q.name, name)
			}
		}
	}
}
