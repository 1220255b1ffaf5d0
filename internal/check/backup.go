package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/backup"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

const minuteFormat = "2006-01-02 15:04 MST"

func backupChecks() []Check {
	jobs := []string{proxmox.PartBackup, proxmox.PartPools, proxmox.PartStorage, proxmox.PartStorageConfig}
	history := append(slices.Clone(jobs), proxmox.PartBackupHistory)
	return []Check{
		{ID: "backup_failed", Severity: Warning, Collector: "backup", Doc: "a guest's last backup failed", Reads: history, Run: eachBackup(backupFailed)},
		{
			ID: "backup_overdue", Severity: Warning, Collector: "backup", Reads: history, Run: eachBackup(backupOverdue),
			Doc: fmt.Sprintf("a scheduled backup is %v h late, or %v h while its host works through backups, and the last one did not fail",
				backup.Grace.Hours(), backup.MaxWait.Hours()),
		},
		{
			ID: "backup_lock_stale", Severity: Warning, Collector: "backup", Reads: history, Run: eachGuest(backupLockStale),
			Doc: "a guest is locked for a backup, and none runs on its host",
		},
		{
			ID: "guest_no_backup", Severity: Info, Collector: "backup", Reads: jobs, Run: eachBackup(guestNoBackup),
			Doc: "no enabled backup job covers it, and it lacks the no-backup tag; a warning if its job cannot work",
		},
		{
			ID: "backup_excludes_disks", Severity: Info, Collector: "backup", Reads: jobs, Run: eachBackup(backupExcludesDisks),
			Doc: "its backups leave out a disk or mount point; a warning if they leave out all",
		},
	}
}

// eachBackup passes over the guests that need no backup.
func eachBackup(look func(*run, guest)) func(*run) {
	return eachGuest(func(r *run, g guest) {
		if g.BackupExpected {
			look(r, g)
		}
	})
}

// hostTime writes a time as the schedules and logs of the guest's host do.
func (g guest) hostTime(seconds int64) string {
	return time.Unix(seconds, 0).In(g.source.Cluster.Host(g.Host).Backups.Zone).Format(minuteFormat)
}

func (g guest) lastGoodBackup() string {
	if g.LastGoodBackup == nil {
		return "The hosts' task lists have no good one."
	}
	return "The last good one is from " + g.hostTime(g.LastGoodBackup.Start) + "."
}

func (g guest) lastBackupFailed() bool { return g.LastBackup != nil && g.LastBackup.Failure != "" }

func backupFailed(r *run, g guest) {
	if g.lastBackupFailed() && !r.inMaintenance(g.source, g.Host) {
		r.add(g.subject(), say("%s failed its last backup: %s %s", r.guestOnHost(g), words.FullStop(g.LastBackup.Failure), g.lastGoodBackup()),
			say("Read the log of the task, which `pvenode task list --typefilter vzdump --errors 1` lists on %s.", g.LastBackup.Host))
	}
}

func backupOverdue(r *run, g guest) {
	if g.BackupOverdue != maybe.Yes || g.lastBackupFailed() || r.inMaintenance(g.source, g.Host) {
		return
	}
	fix := say("On %s, run `systemctl status pvescheduler`. A run is also dropped if the host is off or has no quorum then, unless the job repeats missed runs.", g.Host)
	if since := g.source.Cluster.Host(g.Host).Backups.RunningSince; since.Known {
		fix = say("A backup task has been running on %s since %s. See whether it hangs: `pvenode task list --source active`", g.Host, g.hostTime(int64(since.Value)))
	}
	r.add(g.subject(), say("%s missed the backup that was due on %s. %s", r.guestOnHost(g), g.hostTime(int64(g.BackupDue.Value)), g.lastGoodBackup()), fix)
}

func backupLockStale(r *run, g guest) {
	if !g.StaleBackupLock || r.inMaintenance(g.source, g.Host) {
		return
	}
	tool := "qm"
	if g.Kind == proxmox.LXC {
		tool = "pct"
	}
	r.add(g.subject(), say("%s is locked for a backup, but none runs there. The lock blocks its start, its migration and its next backup.", r.guestOnHost(g)),
		say("If `pvenode task list --source active` on %s shows no vzdump task, run `%s unlock %d` there.", g.Host, tool, g.VMID))
}

func guestNoBackup(r *run, g guest) {
	switch {
	case g.BackedUp != maybe.No:
	case g.BrokenJob == nil:
		r.add(g.subject(), say("%s is in no backup job.", r.guestOnHost(g)), say("Add it to one if it holds data, or else give it the no-backup tag."))
	default:
		fault, fix := describeJobFault(g)
		job := "its backup job"
		if g.BrokenJob.ID != "" {
			job += " " + g.BrokenJob.ID
		}
		r.addAs(Warning, g.subject(), say("%s is not backed up: %s %s.", r.guestOnHost(g), job, fault), prose.Plain(fix))
	}
}

func describeJobFault(g guest) (fault, fix string) {
	const otherStorage = "give the job another storage under Datacenter, Backup."
	writes := "writes to storage " + g.BrokenJob.Storage + ", which "
	switch g.JobFault {
	case proxmox.StorageMissing:
		return writes + "does not exist, or is hidden from the exporter", "Add the storage, or " + otherStorage
	case proxmox.StorageDisabled:
		return writes + "is disabled", "Enable the storage, or " + otherStorage
	case proxmox.StorageNotOnHost:
		return writes + "that host does not have", "Add the host to the storage's nodes, or " + otherStorage
	case proxmox.StorageTakesNoBackups:
		return writes + "takes no backups", "Add backups to the storage's content, or " + otherStorage
	}
	return fmt.Sprintf("has the schedule %q, which never comes again", g.BrokenJob.Schedule), "Give the job another schedule under Datacenter, Backup."
}

func backupExcludesDisks(r *run, g guest) {
	if g.Config == nil || g.BackedUp != maybe.Yes {
		return
	}
	included, excluded := g.Config.BackupDisks()
	if len(excluded) == 0 {
		return
	}
	severity, rest := Info, ""
	if included == 0 {
		severity, rest = Warning, ", so they hold only its config"
	}
	r.addAs(severity, g.subject(), say("%s has %s left out of its backups%s.", r.guestOnHost(g), words.Join(excluded, "and"), rest),
		say("If that is not meant, tick Backup in the disk's settings. A bind mount needs a backup of its own."))
}
