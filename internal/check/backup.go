package check

import (
	"cmp"
	"fmt"
	"maps"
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
	return append([]Check{
		{
			ID: "backup_failed", Severity: Warning, Collector: "backup", Reads: history, Run: eachResult(backupFailed),
			Doc: "a guest's last backup to a storage failed",
		},
		{
			ID: "backup_overdue", Severity: Warning, Collector: "backup", Reads: history, Run: eachResult(backupOverdue),
			Doc: fmt.Sprintf("a scheduled backup is %v h late, or %v h while its host works through backups, and the last one did not fail",
				backup.Grace.Hours(), backup.MaxWait.Hours()),
		},
		{
			ID: "backup_result_unknown", Severity: Warning, Collector: "backup", Reads: history, Run: eachCluster(backupResultsUnknown),
			Doc: "it is not known whether some backups worked, because their task logs are unread or deleted",
		},
		{
			ID: "backup_lock_stale", Severity: Warning, Collector: "backup", Reads: history, Run: eachGuest(backupLockStale),
			Doc: "a guest is locked for a backup, and none runs on its host",
		},
		{
			ID: "guest_no_backup", Severity: Info, Collector: "backup", Reads: jobs, Run: eachBackup(guestNoBackup),
			Doc: "a guest is in no enabled backup job, and lacks the no-backup tag; a warning if its job cannot work",
		},
		{
			ID: "backup_excludes_disks", Severity: Info, Collector: "backup", Reads: jobs, Run: eachBackup(backupExcludesDisks),
			Doc: "a guest's backups leave out a disk or mount point; a warning if they leave out all",
		},
	}, storedBackupChecks(history)...)
}

// eachBackup passes over the guests that need no backup.
func eachBackup(look func(*run, guest)) func(*run) {
	return eachGuest(func(r *run, g guest) {
		if g.BackupExpected {
			look(r, g)
		}
	})
}

// result is what the tasks say of a guest's backups to one storage.
type result struct {
	guest
	proxmox.StorageBackup
}

// eachResult looks at the results that are bad, from the one that has been longest without a good backup.
func eachResult(look func(*run, result)) func(*run) {
	return func(r *run) {
		var results []result
		eachBackup(func(r *run, g guest) {
			storages := g.BackupStorages
			if len(storages) == 0 {
				storages = []proxmox.StorageBackup{{Last: g.LastBackup, LastGood: g.LastGoodBackup}}
			}
			for _, s := range storages {
				if (s.Last.Failed() || s.Overdue == maybe.Yes) && !r.inMaintenance(g.source, g.Host) {
					results = append(results, result{g, s})
				}
			}
		})(r)
		slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(a.lastGoodStart(), b.lastGoodStart()) })
		for _, each := range results {
			look(r, each)
		}
	}
}

func (b result) lastGoodStart() int64 {
	if b.LastGood == nil {
		return 0
	}
	return b.LastGood.Start
}

func (b result) lastGood() string {
	if b.LastGood == nil {
		return "The hosts' task lists have no good one."
	}
	return "The last good one is from " + b.hostTime(b.LastGood.Start) + "."
}

// destination is empty for a job that names no storage.
func (b result) destination() string {
	if b.Storage == "" {
		return ""
	}
	return " to " + b.Storage
}

func (g guest) subjectWith(storage string) Subject {
	subject := g.subject()
	subject.Storage = storage
	return subject
}

// hostTime writes a time as the schedules and logs of the guest's host do, or in UTC if the host's zone is unknown.
func (g guest) hostTime(seconds int64) string {
	zone := cmp.Or(g.source.Cluster.Host(g.Host).Backups.Zone, time.UTC)
	return time.Unix(seconds, 0).In(zone).Format(minuteFormat)
}

func backupFailed(r *run, b result) {
	if !b.Last.Failed() {
		return
	}
	r.add(b.subjectWith(b.Storage),
		say("%s failed its last backup%s: %s %s", r.guestOnHost(b.guest), b.destination(), words.FullStop(b.Last.Failure), b.lastGood()),
		say("Read the log of the task, which `pvenode task list --typefilter vzdump --errors 1` lists on %s.", b.Last.Host))
}

func backupOverdue(r *run, b result) {
	if b.Last.Failed() {
		return
	}
	fix := say("On %s, run `systemctl status pvescheduler`. "+
		"A run is also dropped if the host is off or has no quorum then, unless the job repeats missed runs.", b.Host)
	if since := b.source.Cluster.Host(b.Host).Backups.RunningSince; since.Known() {
		fix = say("A backup task has been running on %s since %s. See whether it hangs: `pvenode task list --source active`",
			b.Host, b.hostTime(int64(since.Value())))
	}
	r.add(b.subjectWith(b.Storage), say("%s missed the backup%s that was due on %s. %s",
		r.guestOnHost(b.guest), b.destination(), b.hostTime(int64(b.Due.Value())), b.lastGood()), fix)
}

func backupResultsUnknown(r *run, source *proxmox.Snapshot) {
	byHost := map[string][]*proxmox.Guest{}
	for i := range source.Cluster.Guests {
		if g := &source.Cluster.Guests[i]; g.BackupExpected && g.BackupResultWithheld() {
			byHost[g.Host] = append(byHost[g.Host], g)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byHost)) {
		r.add(Subject{PVECluster: source.Name, PVEHost: name},
			say("It is not known whether the backups of %s on %s work, since some task logs are unread or deleted.",
				r.guestNames(source, byHost[name]), r.hostIn(source, name)),
			say("A running exporter reads more logs every 2 minutes. If one was deleted, the next backup tells."))
	}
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
