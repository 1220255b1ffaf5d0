package backup

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// manualFailureAge is how long, in seconds, the failed backup of a guest with no job counts.
const manualFailureAge = 24 * 3600

// runsByGuest joins the histories of all hosts, so that a guest's follows it. It is indexed as Guests is.
func (p *pass) runsByGuest() []proxmox.GuestRuns {
	runs := make([]proxmox.GuestRuns, len(p.Guests))
	vmids := make([]int, len(p.Guests)) // a search of the guests themselves would miss the CPU's cache at each step
	for i := range p.Guests {
		vmids[i] = p.Guests[i].VMID
	}
	add := func(byVMID map[int]proxmox.GuestRuns) {
		for vmid, r := range byVMID {
			if n, exists := slices.BinarySearch(vmids, vmid); exists {
				runs[n] = runs[n].Merge(r)
			}
		}
	}
	for i := range p.Hosts {
		if history := p.Hosts[i].Backups.History; history != nil {
			add(history.Guests)
			add(history.Unread)
		}
	}
	return runs
}

// guestCase is what one guest is judged by.
type guestCase struct {
	*pass
	guest   *proxmox.Guest
	history *proxmox.BackupHistory // of its host
	runs    []proxmox.StorageRuns
	created int64 // runs from before this were those of another guest with its VMID
}

// judge gives a guest its results, by the history of its host.
func (p *pass) judge(g *proxmox.Guest, host *proxmox.HostBackups, runs proxmox.GuestRuns) {
	c := guestCase{pass: p, guest: g, history: host.History, runs: runs.Storages, created: max(runs.Replaced, g.CreatedAt)}
	last, good := c.latest(func(string) bool { return true })
	g.LastGoodBackup = endedSince(good, c.history.Since)
	if len(g.BackupStorages) == 0 {
		c.judgeWithoutJob(last)
	}
	for i := range g.BackupStorages {
		c.judgeStorage(&g.BackupStorages[i])
	}
	if !host.Running.Known() {
		keepOnlyFaults(g)
	}
	c.takeWorst()
	g.StaleBackupLock = g.Lock == proxmox.BackupLock && host.Running == maybe.Of(0) && c.history.ReadAt.After(g.LockedSince)
}

// own returns the run, unless it was that of an earlier guest with the same VMID.
func (c *guestCase) own(run *proxmox.BackupRun) *proxmox.BackupRun {
	if run == nil || run.Start < c.created || run.Kind != "" && run.Kind != c.guest.Kind {
		return nil
	}
	return run
}

// endedSince returns the run, unless it is from before a gap in the history, and so need not be the last.
func endedSince(run *proxmox.BackupRun, gapEnd int64) *proxmox.BackupRun {
	if run == nil || run.TaskEnd < gapEnd {
		return nil
	}
	return run
}

// latest returns the guest's last run and its last good one, among some storages.
func (c *guestCase) latest(among func(storage string) bool) (last, good *proxmox.BackupRun) {
	for _, r := range c.runs {
		if among(r.Storage) {
			last = proxmox.LaterRun(last, c.own(r.Last))
			good = proxmox.LaterRun(good, c.own(r.Good))
		}
	}
	return last, good
}

// judgeWithoutJob goes by the guest's last run, whatever its storage.
func (c *guestCase) judgeWithoutJob(last *proxmox.BackupRun) {
	last = proxmox.LaterRun(last, c.failureOfJob(last, func(string) bool { return true }))
	last = endedSince(last, c.history.Since)
	if last.Failed() && c.guest.BackedUp == maybe.No && len(c.jobs) == 0 && last.TaskEnd < c.now.Unix()-manualFailureAge {
		return // no job will ever clear it
	}
	c.guest.LastBackup = last
}

// countsFor reports whether a run to a storage is a backup to the target. A job that names
// no storage writes to the host's default, which may be any that the guest's other jobs do not name.
func (c *guestCase) countsFor(target, storage string) bool {
	if target != "" || storage == "" {
		return storage == target
	}
	return storage != proxmox.UnknownStorage && c.guest.BackupsTo(storage) == nil
}

func (c *guestCase) judgeStorage(s *proxmox.StorageBackup) {
	counts := func(storage string) bool { return c.countsFor(s.Storage, storage) }
	last, good := c.latest(counts)
	unplaced, unplacedGood := c.latest(func(storage string) bool { return storage == proxmox.UnknownStorage })
	if unplaced.Failed() && c.mayHaveBeenFor(s.Storage, unplaced) {
		last = proxmox.LaterRun(last, unplaced)
	}
	last = proxmox.LaterRun(last, c.failureOfJob(last, counts))

	// Until gapEnd, a good backup to this storage may be in a log that was not read.
	gapEnd := c.history.Since
	if unplacedGood != nil {
		gapEnd = max(gapEnd, unplacedGood.TaskEnd)
	}
	s.LastGood = endedSince(good, gapEnd)
	s.Last = endedSince(last, c.history.Since)
	if s.Last.Failed() {
		s.Last = endedSince(last, gapEnd)
	}

	unbackedSince := max(c.created, c.history.Oldest, s.CoveredSince)
	s.Withheld = s.Last == nil && (last != nil || gapEnd > unbackedSince)
	if good != nil {
		unbackedSince = good.Start
	}
	c.judgeDue(s, unbackedSince, max(unbackedSince, gapEnd, c.gapOnOtherHosts()))
}

// gapOnOtherHosts returns the time until which the guest may have been backed up unseen on another host.
func (c *guestCase) gapOnOtherHosts() int64 {
	if started := c.guest.Stats.Started; started.Known() {
		return min(c.allSince, int64(started.Value()))
	}
	return c.allSince
}

// judgeDue takes the earliest and the latest time that the last good backup can have, and answers only if both agree.
func (c *guestCase) judgeDue(s *proxmox.StorageBackup, earliest, latest int64) {
	due := c.firstRunAfter(earliest, s.Storage)
	if !due.Known() || !c.knowsJobsOf(c.guest) { // a pool's job may come sooner
		return
	}
	if !overdue(c.history, due) {
		s.Due, s.Overdue = due, maybe.No
		return
	}
	if due = c.firstRunAfter(latest, s.Storage); due.Known() && overdue(c.history, due) {
		s.Due, s.Overdue = due, maybe.Yes
		return
	}
	s.Withheld = true
}

// firstRunAfter is unknown if the schedule of one of the guest's jobs to the storage is.
func (c *guestCase) firstRunAfter(t int64, storage string) maybe.Float {
	var first maybe.Float
	for _, job := range c.scheduled {
		if job.Storage != storage {
			continue
		}
		if job.Event == nil {
			return maybe.Float{}
		}
		first = earlier(first, c.due.after(t, job.Event, c.history.Zone))
	}
	return first
}

// keepOnlyFaults is for a guest whose host has stopped giving its tasks. A backup that was good then says
// nothing of today, but one that had failed or was overdue stays so until a good one is seen.
func keepOnlyFaults(g *proxmox.Guest) {
	g.LastGoodBackup = nil
	if !g.LastBackup.Failed() {
		g.LastBackup = nil
	}
	for i := range g.BackupStorages {
		s := &g.BackupStorages[i]
		if !s.Last.Failed() {
			s.Last = nil
		}
		if s.Overdue != maybe.Yes {
			s.Due, s.Overdue = maybe.Float{}, maybe.Unknown
		}
		if s.Last == nil && s.Overdue != maybe.Yes {
			s.LastGood = nil
		}
	}
}

// takeWorst gives the guest the worst results of its storages.
func (c *guestCase) takeWorst() {
	g := c.guest
	var failed *proxmox.BackupRun
	lastUnknown, dueUnknown, late := false, len(g.BackupStorages) == 0, false
	for _, s := range g.BackupStorages {
		g.LastBackup = proxmox.LaterRun(g.LastBackup, s.Last)
		if s.Last.Failed() {
			failed = proxmox.LaterRun(failed, s.Last)
		}
		g.BackupDue = earlier(g.BackupDue, s.Due)
		lastUnknown = lastUnknown || s.Last == nil && s.Withheld
		dueUnknown = dueUnknown || s.Overdue == maybe.Unknown
		late = late || s.Overdue == maybe.Yes
	}
	// A job that is not known may write to any storage.
	if !c.knowsJobsOf(g) && slices.ContainsFunc(c.runs, func(r proxmox.StorageRuns) bool { return c.own(r.Last).Failed() }) {
		lastUnknown = true
	}
	switch {
	case failed != nil:
		g.LastBackup = failed
	case lastUnknown && !g.LastBackup.Failed():
		g.LastBackup = nil
	}
	if dueUnknown && !late {
		g.BackupDue = maybe.Float{}
	} else {
		g.BackupOverdue = maybe.Is(late)
	}
}
