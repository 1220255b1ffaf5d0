package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func backupMetrics(c *expo.Catalog) fill {
	fromTasks, fromStorages := backupTaskMetrics(c), storedBackupMetrics(c)
	return func(w *expo.Writer, s input) {
		fromTasks(w, s)
		fromStorages(w, s)
	}
}

func backupTaskMetrics(c *expo.Catalog) fill {
	host, guest := c.Subject("pve_cluster", "pve_host"), c.Subject("pve_cluster", "vmid")
	storage := c.Subject("pve_cluster", "vmid", "storage")
	var (
		running = host.Gauge("host_backup_tasks_running", "Backup tasks that run or are queued on the host. API only.")

		expected  = guest.Gauge("guest_backup_expected", "Whether the guest needs a backup: 0 with the no-backup tag. No series for a template.")
		scheduled = guest.Gauge("guest_backup_scheduled", "Whether an enabled backup job that can work covers the guest. It does not say that a backup worked. No series for a template.")
		excluded  = guest.Gauge("guest_backup_excluded_disks", "Disks and mount points that the guest's config leaves out of backups, as it does every bind mount.")
		lastGood  = guest.Gauge("guest_backup_last_success_timestamp_seconds",
			"Start of the last successful backup to any storage, according to the task logs. The backup may no longer exist. API only.")
		worked = guest.Gauge("guest_backup_last_run_success",
			"Whether the last backup worked on each storage that the guest's jobs write to. Without a job, its last backup to any. API only.")
		due = guest.Gauge("guest_backup_due_timestamp_seconds",
			"When the next backup is due: the first scheduled run after the last successful one. The earliest of the guest's storages. API only.")
		overdue = guest.Gauge("guest_backup_overdue",
			"Whether a backup is over an hour late. While the host is busy with other backups, the limit is a day. API only.")
		withheld = guest.Gauge("guest_backup_history_incomplete",
			"1 while a result of the guest has no sample because task logs are unread or deleted. API only.")

		lastGoodThere = storage.Gauge("guest_backup_storage_last_success_timestamp_seconds",
			"When the last good backup to the storage started. The storage is empty for a job that names none. API only.")
		workedThere  = storage.Gauge("guest_backup_storage_last_run_success", "Whether the last backup to the storage worked. API only.")
		overdueThere = storage.Gauge("guest_backup_storage_overdue", "Whether the due backup to the storage is late. API only.")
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
			vmid := strconv.Itoa(g.VMID)
			o := guest.Of(w, name, vmid)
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
				o.Is(worked, !g.LastBackup.Failed())
			}
			if g.BackupResultWithheld() {
				o.Set(withheld, 1)
			}
			for _, s := range g.BackupStorages {
				o := storage.Of(w, name, vmid, s.Storage)
				o.Reading(overdueThere, s.Overdue.Float())
				if s.LastGood != nil {
					o.Set(lastGoodThere, float64(s.LastGood.Start))
				}
				if s.Last != nil {
					o.Is(workedThere, !s.Last.Failed())
				}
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
