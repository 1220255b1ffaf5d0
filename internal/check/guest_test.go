package check_test

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func wantFindingsFromFiles(t *testing.T, c *pvetest.Cluster, want ...string) {
	t.Helper()
	c.BackupJobs = []pvetest.BackupJob{{All: true}}
	wantProxmoxFindings(t, stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: c.Files()}}}), want...)
}

func TestGuestPressure(t *testing.T) {
	c := pvetest.Small()
	c.Guest(101).Pressure = 10
	wantFindingsFromFiles(t, c)

	c.Guest(101).Pressure = 70
	cpu := "warning guest_pressure VM 101 (cp1) on pve1 waits for CPU 70% of the time. Raise its CPU limit"
	io := "warning guest_pressure VM 101 (cp1) on pve1 waits for I/O 70% of the time."
	wantFindingsFromFiles(t, c, cpu, io, "warning guest_pressure VM 101 (cp1) on pve1 waits for memory 70% of the time.")

	// The host is short of memory alone.
	c.Host("pve1").Pressure = 11
	wantFindingsFromFiles(t, c, "warning host_pressure Host pve1 keeps tasks waiting for memory 11% of the time.", cpu, io)
}

func TestContainerDiskFull(t *testing.T) {
	c := pvetest.Small()
	c.Guest(201).DiskFull = 0.89
	wantFindingsFromFiles(t, c)
	c.Guest(201).DiskFull = 0.97
	wantFindingsFromFiles(t, c, "warning guest_disk_full CT 201 (dns) on pve2 has filled 97% of its root disk of 32 GiB. "+
		"Free some space in it, or grow the disk on pve2: pct resize 201 rootfs +2G")
}

func TestSpareInUseInAnOnlinePool(t *testing.T) {
	e := proxmoxAPI(t, "zfs-device-out-pool-online/api.json")
	e.Scrape(t).Want(t, `host_zfs_pool_abnormal_devices{pve_host="a",zpool="tank"} 1`)
	wantProxmoxFindings(t, e, "warning zfs_device_abnormal ZFS pool tank on a is online, but spare sdc is in use.")
}

func TestSmallBootPartitionIsFullByDesign(t *testing.T) {
	c := labWithCeph(0)
	c.Health.Agents[111] = []pvetest.Filesystem{
		{Device: "sda1", Mountpoint: "/boot", Total: 132_120_576, Used: 128_156_959}, // Flatcar's
	}
	wantHealthFindings(t, stacktest.API(pvetest.NewServer(t, c), "pve1"))

	c = labWithCeph(0)
	c.Health.Agents[111] = []pvetest.Filesystem{{Device: "sda1", Mountpoint: "/boot", Total: 500 << 20, Used: 475 << 20}}
	wantHealthFindings(t, stacktest.API(pvetest.NewServer(t, c), "pve1"),
		`warning guest_filesystem_full VM 111 (worker1) on pve1 has filled 95% of its file system "/boot".`)
}
