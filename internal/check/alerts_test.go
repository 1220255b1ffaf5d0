package check

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func readRules(t *testing.T, name string) string {
	t.Helper()
	rules, err := os.ReadFile("../../alerts/" + name + ".rules.yml")
	if err != nil {
		t.Fatal(err)
	}
	return string(rules)
}

// The tests in alerts/tests hold which alert belongs to which check, and which thresholds it reads.
func TestAlertsHaveTheChecksThresholds(t *testing.T) {
	rules := readRules(t, "recording")
	for name, threshold := range map[string]float64{
		"storage_warning_ratio":    storageWarning,
		"storage_critical_ratio":   storageCritical,
		"datastore_days_left":      fullWithin.Hours() / 24,
		"replication_late_hours":   proxmox.ReplicationLate.Hours(),
		"replication_idle_days":    proxmox.ReplicationIdle.Hours() / 24,
		"cpu_pressure_ratio":       cpuPressureWarning,
		"io_pressure_ratio":        ioPressureWarning,
		"memory_pressure_ratio":    memoryPressureWarning,
		"host_cpu_usage_ratio":     cpuUsageWarning,
		"host_iowait_ratio":        ioWaitWarning,
		"host_memory_ratio":        hostMemoryWarning,
		"guest_disk_ratio":         guestDiskWarning,
		"guest_filesystem_ratio":   filesystemWarning,
		"thin_pool_metadata_ratio": thinMetadataWarning,
		"disk_life_left_ratio":     diskLifeWarning,
		"certificate_days":         certificateDays,
		"clock_offset_seconds":     clockOffsetSeconds,
	} {
		if want := fmt.Sprintf("{name: %s}, expr: vector(%v)}", name, threshold); !strings.Contains(rules, want) {
			t.Errorf("recording.rules.yml lacks the default %s", want)
		}
	}
}

func TestAlertsHaveTheChecksOtherFigures(t *testing.T) {
	rules := readRules(t, "proxmox") + readRules(t, "system")
	for _, test := range []struct{ alert, want string }{
		{"PvestackHostPressure", fmt.Sprintf("topk(%v,", busiestNamed)},
		{"PvestackHostPressure", fmt.Sprintf(") < %v or", leastSuffering)},
		{"PvestackGuestFilesystemAlmostFull", fmt.Sprintf("=~%q} <= %d", strings.Join(bootMountpoints(), "|"), smallBootPartition)},
		{"PvestackGuestDown", fmt.Sprintf("lock=~%q", strings.Join(pauseLocks(), "|"))},
	} {
		_, rule, _ := strings.Cut(rules, "- alert: "+test.alert+"\n")
		rule, _, _ = strings.Cut(rule, "- alert: ")
		if !strings.Contains(rule, test.want) {
			t.Errorf("%s lacks %q", test.alert, test.want)
		}
	}
}
