package check

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func TestProxmoxAlertsHaveTheChecksThresholds(t *testing.T) {
	rules, err := os.ReadFile("../../alerts/proxmox.rules.yml")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		alert, format string
		threshold     float64
	}{
		{"StorageLowOnSpace", "usage:ratio >= %v\n", storageWarning},
		{"StorageAlmostFull", "usage:ratio >= %v\n", storageCritical},
		{"ReplicationStalled", "next_sync_timestamp_seconds) + %v * 3600\n", proxmox.ReplicationLate.Hours()},
		{"ReplicationStalled", "last_sync_timestamp_seconds) + %v * 86400\n", proxmox.ReplicationIdle.Hours() / 24},
		{"HostPressure", `"memory", stall="some"}[5m])) > %v` + "\n", memoryPressureWarning},
		{"HostPressure", `"cpu|io", stall="some"}[5m])) > %v` + "\n", cpuPressureWarning},
		{"HostPressure", `"cpu|io", stall="some"}[5m])) > %v` + "\n", ioPressureWarning},
		{"HostPressure", "cpu_capacity_cores) > %v,", cpuUsageWarning},
		{"HostPressure", "iowait_ratio[5m])) > %v,", ioWaitWarning},
		{"HostPressure", "topk(%v,", busiestNamed},
		{"HostPressure", ") < %v or", leastSuffering},
	} {
		_, rule, _ := strings.Cut(string(rules), "- alert: Pvestack"+test.alert+"\n")
		rule, _, _ = strings.Cut(rule, "- alert: ")
		if want := fmt.Sprintf(test.format, test.threshold); !strings.Contains(rule, want) {
			t.Errorf("Pvestack%s lacks %q", test.alert, want)
		}
	}
}
