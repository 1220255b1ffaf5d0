package check

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

func TestPressureAlertHasTheSameThresholds(t *testing.T) {
	rules, err := os.ReadFile("../../alerts/proxmox.rules.yml")
	if err != nil {
		t.Fatal(err)
	}
	alert := regexp.MustCompile(`(?s)alert: PvestackHostPressure\n.*?runbook_url`).Find(rules)
	for series, threshold := range map[string]float64{
		`host_pressure_ratio\{resource=~?"[^"]*cpu`:    cpuPressureWarning,
		`host_pressure_ratio\{resource=~?"[^"]*io`:     ioPressureWarning,
		`host_pressure_ratio\{resource=~?"[^"]*memory`: memoryPressureWarning,
		`host_cpu_usage_cores`:                         cpuUsageWarning,
		`host_cpu_iowait_ratio`:                        ioWaitWarning,
		`last_seen%s unless`:                           leastSuffering,
	} {
		if match := regexp.MustCompile(series + `.*? [<>] ([\d.]+)`).FindSubmatch(alert); match == nil || string(match[1]) != fmt.Sprint(threshold) {
			t.Errorf("the check has %v for %s, and the alert %q", threshold, series, match)
		}
	}
}
