package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func backupMetrics(c *expo.Catalog) fill {
	host, guest := c.Subject("pve_cluster", "pve_host"), c.Subject("pve_cluster", "vmid")
	var (
		running = host.Gauge("host_backup_tasks_running", "Backup tasks that run or are queued on the host. API only.")

		expected  = guest.Gauge("guest_backup_expected", "Whether the guest needs a backup: 0 with the no-backup tag. No series for a template.")
		scheduled = guest.Gauge("guest_backup_scheduled", "Whether an enabled backup job that can work covers the guest. It does not say that a backup worked. No series for a template.")
		excluded  = guest.Gauge("guest_backup_excluded_disks", "Disks and mount points that the guest's config leaves out of backups, as it does every bind mount.")
		lastGood  = guest.Gauge("guest_backup_last_success_timestamp_seconds", "When the last good backup started, by the hosts' tasks. It may no longer exist. API only.")
		worked    = guest.Gauge("guest_backup_last_run_success", "Whether the last backup that has ended worked. API only.")
		due       = guest.Gauge("guest_backup_due_timestamp_seconds", "The first scheduled run after the last good backup, or after the start of the known history. API only.")
		overdue   = guest.Gauge("guest_backup_overdue", "Whether the due backup is over an hour late; or over a day, while the host works through its backups. API only.")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Hosts {
			o := host.Of(w, name, c.Hosts[i].Name)
			o.Reading(running, c.Hosts[i].Backups.Running)
		}
		for i := range c.Guests {
			g := &c.Guests[i]
			if g.Template {
				continue
			}
			o := guest.Of(w, name, strconv.Itoa(g.VMID))
			o.Is(expected, g.BackupExpected)
			o.Reading(scheduled, g.BackedUp.Float())
			o.Reading(due, g.BackupDue)
			o.Reading(overdue, g.BackupOverdue.Float())
			if g.Config != nil {
				_, disks := g.Config.BackupDisks()
				o.Set(excluded, float64(len(disks)))
			}
			if g.LastGoodBackup != nil {
				o.Set(lastGood, float64(g.LastGoodBackup.Start))
			}
			if g.LastBackup != nil {
				o.Is(worked, g.LastBackup.Failure == "")
			}
		}
	})
}

// The parts config and storage add to its series where other collectors have them
// read. It does not need them, so that an account that lacks them does not fail it.
func backupCollector() collector {
	return collector{
		name: "backup", help: "backup jobs and, only over the API, whether they work", declare: backupMetrics,
		proxmox: []string{proxmox.PartStatus, proxmox.PartPools, proxmox.PartBackup, proxmox.PartStorageConfig, proxmox.PartBackupHistory},
	}
}
