package check_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestJobToADisabledStorageIsNoCover(t *testing.T) {
	e := proxmoxFolder(t, "backup-target-disabled")
	e.Scrape(t).Want(t, `
		guest_backup_scheduled{vmid="101"} 0
		guest_backup_excluded_disks{vmid="102"} 1`)
	wantProxmoxFindings(t, e,
		"warning guest_no_backup VM 101 (vm101) on a is not backed up: its backup job nightly writes to storage vault, which is disabled. Enable the storage,",
		"warning backup_excludes_disks VM 102 (vm102) on a has scsi0 left out of its backups, so they hold only its config.",
		"warning backup_on_own_host VM 102 (vm102) on a has backups only on that host, in local,")
}

func TestBackupAndStorageFindings(t *testing.T) {
	const day = 24 * 3600
	date := func(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.DateOnly) }
	for name, describe := range map[string]func(*pvetest.Cluster) []string{
		"healthy": func(c *pvetest.Cluster) []string {
			c.Nightly(3, 0)
			return nil
		},
		"a failure is not told as overdue too": func(c *pvetest.Cluster) []string {
			c.Nightly(7, 7)
			last := c.Nightly(6, 0, 101, 102)
			c.Guest(102).Tags = "no-backup"
			return []string{"warning backup_failed VM 101 (cp1) on pve1 failed its last backup: vma_queue_write: write error - Broken pipe. The last good one is from " +
				date(last-7*day) + " 02:00 UTC. Read the log"}
		},
		"overdue, in the host's zone": func(c *pvetest.Cluster) []string {
			c.Backups.Zone, c.BackupJobs = "Asia/Tokyo", []pvetest.BackupJob{{VMIDs: "102", Schedule: "11:00"}}
			for i := range c.Guests {
				c.Guests[i].Tags = "no-backup"
			}
			c.Guest(102).Tags = ""
			last := c.Nightly(3, 3)
			return []string{fmt.Sprintf("warning backup_overdue VM 102 (cp2) on pve2 missed the backup that was due on %s 11:00 JST. The last good one is from %s 11:00 JST. On pve2, run systemctl",
				date(last-2*day), date(last-3*day))}
		},
		"a lock without a task": func(c *pvetest.Cluster) []string {
			c.Backups.StaleLocks, c.Guest(200).Lock, c.Guest(201).Lock, c.Guest(201).State = true, "", "backup", "stopped"
			return []string{"warning backup_lock_stale CT 201 (dns) on pve2 is locked for a backup, but none runs there."}
		},
		"one disk of two is left out": func(c *pvetest.Cluster) []string {
			c.Guest(101).Config = map[string]string{"scsi0": "nas:101/a.qcow2", "scsi1": "nas:101/b.qcow2,backup=0"}
			return []string{"info backup_excludes_disks VM 101 (cp1) on pve1 has scsi1 left out of its backups. If"}
		},
		"replication has stopped": func(c *pvetest.Cluster) []string {
			c.Replications[0].Stalled = true
			return []string{"warning replication_stalled Replication of VM 200 (db) to pve2 has not run since 2023-11-15 00:43 UTC."}
		},
		"a shared storage is lost once": func(c *pvetest.Cluster) []string {
			c.Storages[0].InactiveOn, c.Storages[1].InactiveOn = []string{"pve1", "pve2"}, []string{"pve1", "pve3"}
			return []string{
				"warning storage_inactive Storage local is not active on pve1.", "warning storage_inactive Storage local is not active on pve2.",
				"warning storage_inactive Storage nas is not active on pve1 and pve3.",
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := pvetest.Small()
			c.BackupJobs = []pvetest.BackupJob{{All: true}}
			want := describe(c)
			wantProxmoxFindings(t, stacktest.Start(t, stacktest.API(pvetest.NewServer(t, c), "pve1")), want...)
		})
	}
}
