package tests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

const referencePage = `# Alert reference

<!-- Generated from the rule files and alerts/tests/checks_test.go by "make generate". -->

## Alerts

Each name links to its runbook.

%s
## Thresholds

[Your own settings](alerts.md#your-own-settings) can change these. A ratio of 1 means 100%%.

%s
## Checks without an alert

%s`

func TestReferenceListsEachAlertAndThreshold(t *testing.T) {
	seriestest.Golden(t, "../../docs/alert-reference.md", fmt.Sprintf(referencePage, alertTable(t), thresholdTable(t), reasonTable()))
}

func alertTable(t *testing.T) string {
	t.Helper()
	var table strings.Builder
	table.WriteString("| Alert | Severity | Delay | Meaning | Check |\n| --- | --- | --- | --- | --- |\n")
	for _, a := range shippedAlerts(t) {
		fmt.Fprintf(&table, "| [%s](runbooks.md#%s) | %s | %s | %s | %s |\n",
			a.Alert, strings.ToLower(a.Alert), a.Labels["severity"], cmp.Or(a.For, "0s"), a.Annotations["summary"], asCode(a.checks()))
	}
	return table.String()
}

func reasonTable() string {
	var table strings.Builder
	table.WriteString("| Check | Reason |\n| --- | --- |\n")
	reasons := withoutAlert()
	for _, id := range slices.Sorted(maps.Keys(reasons)) {
		fmt.Fprintf(&table, "| `%s` | %s |\n", id, reasons[id])
	}
	return table.String()
}

func thresholdTable(t *testing.T) string {
	t.Helper()
	readers := map[string][]string{}
	for _, a := range shippedAlerts(t) {
		for _, name := range a.thresholds() {
			readers[name] = append(readers[name], a.Alert)
		}
	}
	var table strings.Builder
	table.WriteString("| Threshold | Default | Alerts |\n| --- | --- | --- |\n")
	for _, r := range shippedRules(t) {
		if r.Record != "default:pvestack_threshold" {
			continue
		}
		name := r.Labels["name"]
		if readers[name] == nil {
			t.Errorf("no alert reads the threshold %s", name)
		}
		value := strings.TrimSuffix(strings.TrimPrefix(r.Expr, "vector("), ")")
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", name, value, strings.Join(readers[name], ", "))
		delete(readers, name)
	}
	if len(readers) > 0 {
		t.Errorf("these thresholds have no default: %v", slices.Sorted(maps.Keys(readers)))
	}
	return table.String()
}

func asCode(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(slices.Compact(names), "`, `") + "`"
}
