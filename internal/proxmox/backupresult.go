package proxmox

import (
	"slices"
	"sort"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

const (
	// BackupGrace is how long after its time a backup is overdue.
	BackupGrace = time.Hour
	// MaxBackupWait takes its place while the host has been busy with backups ever since.
	MaxBackupWait = 24 * time.Hour

	// startDelay is how long after its time, in seconds, the scheduler may start a job.
	startDelay = 3 * 60
	// manualFailureAge is how long, in seconds, the failed backup of a guest with no job counts.
	manualFailureAge = 24 * 3600
)

// runsByGuest joins the histories of all hosts, so that a guest's follows it. It is indexed as Guests is.
func (p *backupPass) runsByGuest() []guestRuns {
	runs := make([]guestRuns, len(p.Guests))
	for i := range p.Hosts {
		history := p.Hosts[i].Backups.History
		if history == nil {
			continue
		}
		for vmid, r := range history.guests {
			n := sort.Search(len(p.Guests), func(n int) bool { return p.Guests[n].VMID >= vmid })
			if n < len(p.Guests) && p.Guests[n].VMID == vmid {
				runs[n] = runs[n].merge(r)
			}
		}
	}
	return runs
}

// judge gives a guest its results, by the recent history of its host.
func (p *backupPass) judge(g *Guest, history *BackupHistory, runs guestRuns) {
	created := runs.replaced
	if g.Config != nil {
		created = max(created, int64(g.Config.Created.Value))
	}
	// A run from before a gap in the history need not be the last.
	valid := func(run *BackupRun) *BackupRun {
		if run == nil || run.Start < created || run.Kind != "" && run.Kind != g.Kind || run.TaskEnd < history.Since {
			return nil
		}
		return run
	}
	g.LastGoodBackup, g.LastBackup = valid(runs.good), valid(runs.last)
	g.LastBackup = later(g.LastBackup, valid(p.failureOfJob(g, history)))
	if last := g.LastBackup; last != nil && last.Failure != "" && g.BackedUp == maybe.No && len(p.jobs) == 0 && last.TaskEnd < p.now.Unix()-manualFailureAge {
		g.LastBackup = nil // no job will ever clear it
	}
	g.StaleBackupLock = g.Lock == BackupLock && len(history.Running) == 0 && history.ReadAt.After(g.LockedSince)

	g.BackupDue = p.firstRunAfter(max(created, p.unbackedSince(g, history)), history.Zone)
	if !p.PoolsKnown && p.BackupJobs != nil && p.BackupJobs.hasPoolJob(g.Host) {
		g.BackupDue = maybe.Float{} // a pool's job may come sooner
	}
	if g.BackupDue.Known {
		g.BackupOverdue = maybe.Is(history.overdue(time.Unix(int64(g.BackupDue.Value), 0)))
	}
}

// unbackedSince returns the time after which the guest is known to have had no good backup.
func (p *backupPass) unbackedSince(g *Guest, history *BackupHistory) int64 {
	// Gaps on other hosts do not matter while the guest has been running on this one.
	known := p.allSince
	if started := g.Stats.Started; started.Known {
		known = min(known, int64(started.Value))
	}
	known = max(known, history.Since)
	if g.LastGoodBackup != nil {
		return max(known, g.LastGoodBackup.Start)
	}
	return max(known, history.Oldest, g.CoveredSince)
}

// firstRunAfter is unknown if the schedule of one of the guest's jobs is.
func (p *backupPass) firstRunAfter(t int64, zone *time.Location) maybe.Float {
	var first maybe.Float
	for _, job := range p.working {
		if job.event == nil {
			return maybe.Float{}
		}
		first = earlier(first, p.due.after(t, job.event, zone))
	}
	return first
}

// overdue judges as of the read. A host backs up one guest at a time, so a
// backup can be hours late while those before it run.
func (h *BackupHistory) overdue(due time.Time) bool {
	deadline := due.Add(BackupGrace)
	if since, busy := h.busySince(); busy && since <= deadline.Unix() {
		deadline = due.Add(MaxBackupWait)
	}
	return h.ReadAt.After(deadline)
}

// failureOfJob returns the newest failure on the guest's host that kept a job
// from reaching it, if that came after its last run.
func (p *backupPass) failureOfJob(g *Guest, history *BackupHistory) *BackupRun {
	last := g.LastBackup
	for _, failure := range history.failures {
		if last != nil && last.TaskEnd >= failure.run.TaskEnd {
			break
		}
		cameLater := int64(g.Stats.Started.Value) > failure.run.TaskEnd && (last == nil || last.Host != g.Host)
		if !cameLater && p.affects(failure, g, history.Zone) {
			return failure.run
		}
	}
	return nil
}

func (p *backupPass) affects(failure *jobFailure, g *Guest, zone *time.Location) bool {
	if failure.job != nil {
		return failure.job.selects(g)
	}
	if len(p.jobs) == 0 {
		return false
	}
	failed, found := p.failedJobs[failure]
	if !found {
		failed = p.BackupJobs.behind(failure, zone)
		p.failedJobs[failure] = failed
	}
	return slices.ContainsFunc(p.jobs, func(job *scheduledJob) bool { return slices.Contains(failed, job) })
}

// behind returns the jobs that a task may have been, when it failed before it
// wrote its command line. No task names its job, so this goes by the storage that
// the error names, and by which jobs were due then.
func (x *BackupJobs) behind(failure *jobFailure, zone *time.Location) []*scheduledJob {
	var toStorage, due []*scheduledJob
	start := failure.run.Start
	for _, job := range x.several {
		if !job.runsOn(failure.run.Host) || failure.storage != "" && job.Storage != "" && job.Storage != failure.storage {
			continue
		}
		if failure.storage != "" && job.Storage == failure.storage {
			toStorage = append(toStorage, job)
		}
		if job.event == nil {
			continue
		}
		if next, ok := job.event.Next(time.Unix(start-startDelay, 0), zone); ok && next.Unix() <= start {
			due = append(due, job)
		}
	}
	if len(due) > 0 {
		return due
	}
	return toStorage // started by hand, or late
}
