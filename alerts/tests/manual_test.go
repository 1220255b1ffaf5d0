package tests

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

func TestManualListsEachAlertAndThreshold(t *testing.T) {
	const path = "../../docs/alerts.md"
	page := read(t, path)
	for name, table := range map[string]string{"alerts": alertTable(t), "reasons": reasonTable(), "thresholds": thresholdTable(t)} {
		block := regexp.MustCompile(`(?s)(<!-- BEGIN ` + name + `:.*?-->\n).*(<!-- END ` + name + ` -->)`)
		markers := block.FindStringSubmatch(page)
		if markers == nil {
			t.Fatalf("%s has no place for the table of %s", path, name)
		}
		page = block.ReplaceAllLiteralString(page, markers[1]+"\n"+table+"\n"+markers[2])
	}
	seriestest.Golden(t, path, page)
}

func alertTable(t *testing.T) string {
	t.Helper()
	var table strings.Builder
	table.WriteString("| Alert | Severity | After | Meaning | Check |\n| --- | --- | --- | --- | --- |\n")
	for _, a := range shippedAlerts(t) {
		fmt.Fprintf(&table, "| [%s](runbooks.md#%s) | %s | %s | %s | %s |\n",
			a.Alert, strings.ToLower(a.Alert), a.Labels["severity"], cmp.Or(a.For, "0s"), a.Annotations["summary"], asCode(a.checks()))
	}
	return table.String()
}

func reasonTable() string {
	var table strings.Builder
	table.WriteString("| Check | Why it has no alert |\n| --- | --- |\n")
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
	return "`" + strings.Join(names, "`, `") + "`"
}
