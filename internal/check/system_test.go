package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// wantHealthFindings takes the start of each finding of the collectors ceph, system, disk and agent.
func wantHealthFindings(t *testing.T, c *config.Config, want ...string) {
	t.Helper()
	own := map[string]bool{}
	for _, c := range check.Table() {
		own[c.ID] = c.Collector == "ceph" || c.Collector == "system" || c.Collector == "disk" || c.Collector == "agent"
	}
	e := stacktest.Start(t, c)
	var got []string
	for _, f := range findingsOf(e.Sources.Snapshot(t.Context(), e.Collectors.Needs()), check.Options{Enabled: func(string) bool { return true }}) {
		if own[f.Check] {
			got = append(got, fmt.Sprintf("%s %s %s %s", f.Severity, f.Check, f.Message, f.Fix))
		}
	}
	for i := range max(len(got), len(want)) {
		if len(got) != len(want) || !strings.HasPrefix(got[i], want[i]) {
			t.Fatalf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func labWithCeph(filesystemUsed int64) *pvetest.Cluster {
	c := pvetest.Small()
	c.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3")
	c.Guest(111).Config = map[string]string{"agent": "1"}
	c.Health.Agents = map[int][]pvetest.Filesystem{111: {{Mountpoint: "/srv; ls", Total: 100, Used: filesystemUsed}}}
	return c
}

func TestHealthJustShortOfEachThreshold(t *testing.T) {
	t.Parallel()
	c := labWithCeph(89)
	*c.Health.Host("pve1") = pvetest.HostHealth{Updates: 9, ThinMetadata: 0.79, DiskWear: 89, CertificateExpiry: time.Now().Add(241 * time.Hour).Unix(), Stopped: []string{"postfix"}}
	c.Host("pve2").Skew = 5
	c.Host("pve3").Maintenance, c.Health.Host("pve3").Stopped = true, []string{"pve-ha-crm"}
	wantHealthFindings(t, stacktest.API(pvetest.NewServer(t, c), "pve1"))
}

func TestHealthFindings(t *testing.T) {
	t.Parallel()
	c := labWithCeph(90)
	c.Health.Ceph.NoOut, c.Health.Ceph.Groups = true, map[string]int{"active+clean": 30, "undersized+peered": 2}
	c.Health.Ceph.Checks = map[string]string{"OSD_FULL": "HEALTH_ERR", "SLOW_OPS": "HEALTH_WARN"}
	*c.Health.Host("pve1") = pvetest.HostHealth{NewKernel: true, ChecksumErrors: 3, DataErrors: 1, DiskWear: 90, Stopped: []string{"pvescheduler"}, CertificateExpiry: 1_750_000_000}
	*c.Health.Host("pve2") = pvetest.HostHealth{ZFSState: "DEGRADED", ChecksumErrors: 3, DiskHealth: "FAILED!", ThinMetadata: 0.875, CertificateExpiry: time.Now().Add(239 * time.Hour).Unix()}
	c.Host("pve3").Skew = -30
	wantHealthFindings(t, stacktest.API(pvetest.NewServer(t, c), "pve1"),
		"critical ceph_groups_inactive Ceph of lab has 2 placement groups that cannot be read or written",
		"critical ceph_health Ceph of lab reports OSD_FULL: osd full.",
		"critical zfs_pool_degraded ZFS pool rpool on pve2 is degraded. Find the failed device there, and replace it: zpool status -v rpool",
		"warning ceph_health Ceph of lab reports SLOW_OPS",
		"warning zfs_errors ZFS pool rpool on pve1 has errors on 1 device and 1 data error that it could not repair.",
		"warning thin_pool_metadata_full The metadata of thin pool pve/data on pve2 is 88% full.",
		"warning certificate_expiring Certificate pveproxy-ssl.pem of pve1 expired on 2025-06-15 at 15:06 UTC.",
		"warning certificate_expiring Certificate pveproxy-ssl.pem of pve2 expires on",
		"warning service_down Service pvescheduler does not run on pve1.",
		"warning clock_offset The clock of pve3 is ",
		"warning disk_failing Disk /dev/sda of pve2 fails its SMART check.",
		"warning disk_worn Disk /dev/nvme0n1 of pve1 has used 90% of its rated life.",
		`warning guest_filesystem_full VM 111 (worker1) on pve1 has filled 90% of its file system "/srv; ls".`,
		"info ceph_health Ceph of lab reports OSDMAP_FLAGS: noout flag(s) set. When the work is done",
		"info ceph_groups_unclean",
		"info reboot_required Host pve1 runs kernel 6.17.4-2-pve, and 6.17.13-1-pve is installed.")
}

func TestHealthFindingsFromFiles(t *testing.T) {
	files := labWithCeph(0).Files()
	files["pve-root-ca.pem"].Data = pvetest.Certificate(1_750_000_000)
	wantHealthFindings(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: files}}},
		"warning certificate_expiring Certificate pve-root-ca.pem of lab expired",
		"info ceph_unread Proxmox cluster lab has Ceph, and this source does not show its state. Read the API")
}
