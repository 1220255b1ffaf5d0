// Package backup works out the state of each guest's backups, from the jobs and the hosts' tasks.
package backup

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
)

// maxHistoryAge is how long a host's history says what runs there, and what has not run.
const maxHistoryAge = 10 * time.Minute

// pass works out the backups of one snapshot.
type pass struct {
	*proxmox.Facts
	now time.Time

	// allSince is the time after which no task of any host is missing.
	allSince      int64
	upcoming, due nextRuns
	failedJobs    map[*proxmox.JobFailure][]*proxmox.ScheduledJob
	jobs          []*proxmox.ScheduledJob // that select the guest at hand
	working       []*proxmox.ScheduledJob // those of them that can work
}

// Judge adds to the facts what follows from the jobs and the hosts' histories. last may be nil.
func Judge(f *proxmox.Facts, last *proxmox.Cluster, options proxmox.Options) {
	p := pass{Facts: f, now: options.Now(), upcoming: nextRuns{}, due: nextRuns{}, failedJobs: map[*proxmox.JobFailure][]*proxmox.ScheduledJob{}}
	for i := range f.Hosts {
		p.host(&f.Hosts[i])
	}
	runs := p.runsByGuest()
	for i := range f.Guests {
		g := &f.Guests[i]
		h := f.Host(g.Host)
		g.BackupExpected = !g.Template && !g.HasTag(options.NoBackupTag)
		p.cover(g, h)
		p.remember(g, last)
		if h.State != proxmox.Online || h.Backups.History == nil || g.Template {
			continue
		}
		p.judge(g, h.Backups.History, runs[i])
		if !h.Backups.Running.Known {
			keepOnlyFaults(g)
		}
	}
}

// keepOnlyFaults is for a guest whose host has stopped giving its tasks. A backup that was good then says
// nothing of today, but one that had failed or was overdue stays so until a good one is seen.
func keepOnlyFaults(g *proxmox.Guest) {
	g.StaleBackupLock = false
	failed := g.LastBackup != nil && g.LastBackup.Failure != ""
	overdue := g.BackupOverdue == maybe.Yes
	if !failed {
		g.LastBackup = nil
	}
	if !overdue {
		g.BackupDue, g.BackupOverdue = maybe.Float{}, maybe.Unknown
	}
	if !failed && !overdue {
		g.LastGoodBackup = nil
	}
}

func (p *pass) host(h *proxmox.Host) {
	b := &h.Backups
	if b.History == nil {
		p.allSince = p.now.Unix()
		return
	}
	b.Zone, p.allSince = b.History.Zone, max(p.allSince, b.History.Since)
	switch {
	case h.State != proxmox.Online: // it makes no backups that we could miss
	case p.now.Sub(b.History.ReadAt) > maxHistoryAge:
		p.allSince = p.now.Unix()
	default:
		b.Running = maybe.Of(float64(len(b.History.Running)))
		if len(b.History.Running) > 0 {
			b.RunningSince = maybe.Of(float64(slices.Min(b.History.Running)))
		}
	}
}

// cover finds the guest's jobs.
func (p *pass) cover(g *proxmox.Guest, h *proxmox.Host) {
	p.jobs, p.working = p.jobs[:0], p.working[:0]
	if p.BackupJobs == nil {
		return
	}
	p.jobs = p.BackupJobs.AppendSelecting(p.jobs, g, p.PoolsKnown)
	for _, job := range p.jobs {
		next, fault := p.nextRun(job, h)
		if fault != proxmox.NoFault {
			g.BrokenJob, g.JobFault = &job.BackupJob, fault
			continue
		}
		p.working = append(p.working, job)
		h.Backups.Next = earlier(h.Backups.Next, next)
	}
	switch {
	case len(p.working) > 0:
		g.BackedUp, g.BrokenJob, g.JobFault = maybe.Yes, nil, proxmox.NoFault
	case p.PoolsKnown || !p.BackupJobs.HasPoolJob(g.Host):
		g.BackedUp = maybe.No
	}
}

// nextRun returns when the job next runs on the host, or why it cannot work there.
func (p *pass) nextRun(job *proxmox.ScheduledJob, h *proxmox.Host) (maybe.Float, proxmox.JobFault) {
	if fault := storageFault(&p.Cluster, job.Storage, h.Name); fault != proxmox.NoFault || job.Event == nil {
		return maybe.Float{}, fault
	}
	zone := h.Backups.Zone
	if zone == nil {
		zone = time.UTC // near enough to tell whether it ever runs again
	}
	next := p.upcoming.after(p.now.Unix(), job.Event, zone)
	if !next.Known {
		return next, proxmox.ScheduleSpent
	}
	return next.If(h.Backups.Zone != nil), proxmox.NoFault
}

func storageFault(c *proxmox.Cluster, name, host string) proxmox.JobFault {
	if name == "" || c.StorageConfigs == nil {
		return proxmox.NoFault
	}
	switch storage, exists := c.StorageConfigs[name]; {
	case !exists:
		return proxmox.StorageMissing
	case storage.Disabled:
		return proxmox.StorageDisabled
	case !storage.EnabledOn(host):
		return proxmox.StorageNotOnHost
	case len(storage.Content) > 0 && !slices.Contains(storage.Content, "backup"):
		return proxmox.StorageTakesNoBackups
	}
	return proxmox.NoFault
}

func (p *pass) remember(g *proxmox.Guest, last *proxmox.Cluster) {
	var before *proxmox.Guest
	if last != nil {
		before = last.Guest(g.VMID)
	}
	switch {
	case g.BackedUp == maybe.No || last != nil && before == nil:
		g.CoveredSince = p.now.Unix()
	case before != nil:
		g.CoveredSince = before.CoveredSince
	default:
		// Containers have no creation time, and a clone has that of its template.
		g.CoveredSince = int64(g.Stats.Started.Value)
	}
	if g.Lock != proxmox.BackupLock {
		return
	}
	g.LockedSince = p.now
	if before != nil && before.Lock == proxmox.BackupLock {
		g.LockedSince = before.LockedSince
	}
}

// earlier returns the smaller of those that are known.
func earlier(a, b maybe.Float) maybe.Float {
	if a.Known && (!b.Known || a.Value <= b.Value) {
		return a
	}
	return b
}

// nextRuns saves most searches of the calendar: the guests of a job all ask
// about times between the same two runs.
type nextRuns map[zonedEvent]knownRun

type zonedEvent struct {
	event *calendar.Event
	zone  *time.Location
}

type knownRun struct {
	after int64
	next  maybe.Float
}

func (n nextRuns) after(t int64, event *calendar.Event, zone *time.Location) maybe.Float {
	key := zonedEvent{event, zone}
	if known, ok := n[key]; ok && known.after <= t && (!known.next.Known || float64(t) < known.next.Value) {
		return known.next
	}
	next, ok := event.Next(time.Unix(t, 0), zone)
	n[key] = knownRun{t, maybe.Unix(next).If(ok)}
	return n[key].next
}
