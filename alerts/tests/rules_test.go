// Package tests holds the rule files to the checks and to the manual. The YAML files beside it are for promtool.
package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type rule struct {
	Alert, Record, Expr, For string
	Labels, Annotations      map[string]string
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func shippedRules(t *testing.T) []rule {
	t.Helper()
	paths, err := filepath.Glob("../*.rules.yml")
	if len(paths) == 0 {
		t.Fatalf("there is no rule file: %v", err)
	}
	var rules []rule
	for _, path := range paths {
		var file struct{ Groups []struct{ Rules []rule } }
		if err := yaml.Unmarshal([]byte(read(t, path)), &file); err != nil {
			t.Fatal(err)
		}
		for _, group := range file.Groups {
			rules = append(rules, group.Rules...)
		}
	}
	return rules
}

// shippedAlerts returns the alerts, sorted by name.
func shippedAlerts(t *testing.T) []rule {
	t.Helper()
	alerts := slices.DeleteFunc(shippedRules(t), func(r rule) bool { return r.Alert == "" })
	slices.SortFunc(alerts, func(a, b rule) int { return strings.Compare(a.Alert, b.Alert) })
	return alerts
}

var (
	acceptedCheck = regexp.MustCompile(`pvestack_accepted_finding[:\w]*\{check=~?"([\w|]+)"`)
	usedThreshold = regexp.MustCompile(`current:pvestack_threshold\{name="(\w+)"`)
)

// checks returns the checks whose accepted findings silence the alert.
func (r rule) checks() []string {
	var checks []string
	for _, match := range acceptedCheck.FindAllStringSubmatch(r.Expr, -1) {
		checks = append(checks, strings.Split(match[1], "|")...)
	}
	return checks
}

// thresholds returns the names of the thresholds that the alert reads.
func (r rule) thresholds() []string {
	var names []string
	for _, match := range usedThreshold.FindAllStringSubmatch(r.Expr, -1) {
		names = append(names, match[1])
	}
	if strings.Contains(r.Expr, "resource:pvestack_pressure_threshold:ratio") {
		names = append(names, "cpu_pressure_ratio", "io_pressure_ratio", "memory_pressure_ratio")
	}
	return names
}

func TestEachAlertHasARunbookWithCommands(t *testing.T) {
	const page = `{{ range query "current:pvestack_runbooks" }}{{ .Labels.url }}{{ end }}`
	runbooks := map[string]string{}
	for _, section := range strings.Split(read(t, "../../docs/runbooks.md"), "\n### ")[1:] {
		heading, body, _ := strings.Cut(section, "\n\n")
		runbooks[heading] = body
	}
	openings := map[string]string{"critical": "Critical after ", "warning": "Warning after ", "info": "Info after ", "none": "None: "}
	for _, a := range shippedAlerts(t) {
		opening, runbook := openings[a.Labels["severity"]], runbooks[a.Alert]
		delete(runbooks, a.Alert)
		if opening == "" || a.Annotations["summary"] == "" || a.Annotations["description"] == "" {
			t.Errorf("%s lacks a severity, a summary or a description", a.Alert)
		}
		if want := page + "#" + strings.ToLower(a.Alert); a.Annotations["runbook_url"] != want {
			t.Errorf("%s: its runbook_url is not %s", a.Alert, want)
		}
		if !strings.HasPrefix(runbook, opening) || !strings.Contains(runbook, "```sh") {
			t.Errorf("%s: want a runbook that begins with %q and has commands", a.Alert, opening)
		}
	}
	for heading := range runbooks {
		t.Errorf("the runbook %s has no alert", heading)
	}
}
