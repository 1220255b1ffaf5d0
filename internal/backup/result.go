package backup

import (
	"slices"
	"sort"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const (
	// Grace is how long after its time a backup is overdue.
	Grace = time.Hour
	// MaxWait takes its place while the host has been busy with backups ever since.
	MaxWait = 24 * time.Hour

	// startDelay is how long after its time, in seconds, the scheduler may start a job.
	startDelay = 3 * 60
	// manualFailureAge is how long, in seconds, the failed backup of a guest with no job counts.
	manualFailureAge = 24 * 3600
)

// runsByGuest joins the histories of all hosts, so that a guest's follows it. It is indexed as Guests is.
func (p *pass) runsByGuest() []proxmox.GuestRuns {
	runs := make([]proxmox.GuestRuns, len(p.Guests))
	for i := range p.Hosts {
		history := p.Hosts[i].Backups.History
		if history == nil {
			continue
		}
		for vmid, r := range history.Guests {
			n := sort.Search(len(p.Guests), func(n int) bool { return p.Guests[n].VMID >= vmid })
			if n < len(p.Guests) && p.Guests[n].VMID == vmid {
				runs[n] = runs[n].Merge(r)
			}
		}
	}
	return runs
}

// judge gives a guest its results, by the recent history of its host.
func (p *pass) judge(g *proxmox.Guest, history *proxmox.BackupHistory, runs proxmox.GuestRuns) {
	created := runs.Replaced
	if g.Config != nil {
		created = max(created, int64(g.Config.Created.Value))
	}
	// A run from before a gap in the history need not be the last.
	valid := func(run *proxmox.BackupRun) *proxmox.BackupRun {
		if run == nil || run.Start < created || run.Kind != "" && run.Kind != g.Kind || run.TaskEnd < history.Since {
			return nil
		}
		return run
	}
	g.LastGoodBackup, g.LastBackup = valid(runs.Good), valid(runs.Last)
	g.LastBackup = proxmox.LaterRun(g.LastBackup, valid(p.failureOfJob(g, history)))
	if last := g.LastBackup; last != nil && last.Failure != "" && g.BackedUp == maybe.No && len(p.jobs) == 0 && last.TaskEnd < p.now.Unix()-manualFailureAge {
		g.LastBackup = nil // no job will ever clear it
	}
	g.StaleBackupLock = g.Lock == proxmox.BackupLock && len(history.Running) == 0 && history.ReadAt.After(g.LockedSince)

	g.BackupDue = p.firstRunAfter(max(created, p.unbackedSince(g, history)), history.Zone)
	if !p.PoolsKnown && p.BackupJobs != nil && p.BackupJobs.HasPoolJob(g.Host) {
		g.BackupDue = maybe.Float{} // a pool's job may come sooner
	}
	if g.BackupDue.Known {
		g.BackupOverdue = maybe.Is(overdue(history, time.Unix(int64(g.BackupDue.Value), 0)))
	}
}

// unbackedSince returns the time after which the guest is known to have had no good backup.
func (p *pass) unbackedSince(g *proxmox.Guest, history *proxmox.BackupHistory) int64 {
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
func (p *pass) firstRunAfter(t int64, zone *time.Location) maybe.Float {
	var first maybe.Float
	for _, job := range p.working {
		if job.Event == nil {
			return maybe.Float{}
		}
		first = earlier(first, p.due.after(t, job.Event, zone))
	}
	return first
}

// overdue judges as of the read. A host backs up one guest at a time, so a
// backup can be hours late while those before it run.
func overdue(h *proxmox.BackupHistory, due time.Time) bool {
	deadline := due.Add(Grace)
	if since, busy := h.BusySince(); busy && since <= deadline.Unix() {
		deadline = due.Add(MaxWait)
	}
	return h.ReadAt.After(deadline)
}

// failureOfJob returns the newest failure on the guest's host that kept a job
// from reaching it, if that came after its last run.
func (p *pass) failureOfJob(g *proxmox.Guest, history *proxmox.BackupHistory) *proxmox.BackupRun {
	last := g.LastBackup
	for _, failure := range history.Failures {
		if last != nil && last.TaskEnd >= failure.Run.TaskEnd {
			break
		}
		cameLater := int64(g.Stats.Started.Value) > failure.Run.TaskEnd && (last == nil || last.Host != g.Host)
		if !cameLater && p.affects(failure, g, history.Zone) {
			return failure.Run
		}
	}
	return nil
}

func (p *pass) affects(failure *proxmox.JobFailure, g *proxmox.Guest, zone *time.Location) bool {
	if failure.Job != nil {
		return failure.Job.Selects(g)
	}
	if len(p.jobs) == 0 {
		return false
	}
	failed, found := p.failedJobs[failure]
	if !found {
		failed = behind(p.BackupJobs, failure, zone)
		p.failedJobs[failure] = failed
	}
	return slices.ContainsFunc(p.jobs, func(job *proxmox.ScheduledJob) bool { return slices.Contains(failed, job) })
}

// behind returns the jobs that a task may have been, when it failed before it
// wrote its command line. No task names its job, so this goes by the storage that
// the error names, and by which jobs were due then.
func behind(x *proxmox.BackupJobs, failure *proxmox.JobFailure, zone *time.Location) []*proxmox.ScheduledJob {
	var toStorage, due []*proxmox.ScheduledJob
	start := failure.Run.Start
	for _, job := range x.Several {
		if !job.RunsOn(failure.Run.Host) || failure.Storage != "" && job.Storage != "" && job.Storage != failure.Storage {
			continue
		}
		if failure.Storage != "" && job.Storage == failure.Storage {
			toStorage = append(toStorage, job)
		}
		if job.Event == nil {
			continue
		}
		if next, ok := job.Event.Next(time.Unix(start-startDelay, 0), zone); ok && next.Unix() <= start {
			due = append(due, job)
		}
	}
	if len(due) > 0 {
		return due
	}
	return toStorage // started by hand, or late
}
