package proxmox

import (
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
)

// PartBackupHistory is each host's vzdump tasks and their logs. The files lack it.
const PartBackupHistory = "backup_history"

// BackupLock is the lock that a guest has while it is backed up.
const BackupLock = "backup"

// maxHistoryAge is how long a host's history says what runs there, and what has not run.
const maxHistoryAge = 10 * time.Minute

// BackupFacts are what a reader found out about backups.
type BackupFacts struct {
	BackupJobs *BackupJobs // nil if unknown
}

// HostBackups is what is known of the backups on a host. Times are seconds since the epoch.
type HostBackups struct {
	History *BackupHistory // as last read, however long ago; nil if it never was
	Zone    *time.Location // nil if unknown
	// Running counts the vzdump tasks that run or are queued. It is unknown
	// unless the host is online and its history is recent.
	Running      maybe.Float
	RunningSince maybe.Float
	Next         maybe.Float // the next run of a job that covers a guest here
}

// GuestBackup is what is known of a guest's backups. Times are seconds since the epoch.
type GuestBackup struct {
	BackupExpected bool       // false for a template, and with the no-backup tag
	BackedUp       maybe.Bool // whether an enabled job that can work covers it
	BrokenJob      *BackupJob // if none does, one that would
	JobFault       JobFault   // why that one cannot work

	LastBackup, LastGoodBackup *BackupRun // nil if unknown
	BackupDue                  maybe.Float
	BackupOverdue              maybe.Bool
	// StaleBackupLock says that it has the backup lock, and no backup runs on its host.
	StaleBackupLock bool

	// These pass from one snapshot to the next.
	CoveredSince int64     // before this, it may not have existed or been in a job
	LockedSince  time.Time // when its backup lock was first seen
}

// JobFault says why a job cannot work on a host.
type JobFault uint8

// The faults of a job.
const (
	NoFault JobFault = iota
	StorageMissing
	StorageDisabled
	StorageNotOnHost
	StorageTakesNoBackups
	ScheduleSpent
)

// backupPass works out the backups of one snapshot.
type backupPass struct {
	*Facts
	now time.Time

	// allSince is the time after which no task of any host is missing.
	allSince      int64
	upcoming, due nextRuns
	failedJobs    map[*jobFailure][]*scheduledJob
	jobs          []*scheduledJob // that select the guest at hand
	working       []*scheduledJob // those of them that can work
}

// applyBackups adds what follows from the jobs and the hosts' histories. last may be nil.
func (f *Facts) applyBackups(last *Cluster, options Options) {
	p := backupPass{Facts: f, now: options.Now(), upcoming: nextRuns{}, due: nextRuns{}, failedJobs: map[*jobFailure][]*scheduledJob{}}
	for i := range f.Hosts {
		p.host(&f.Hosts[i])
	}
	runs := p.runsByGuest()
	for i := range f.Guests {
		g := &f.Guests[i]
		h := f.Host(g.Host)
		g.BackupExpected = !g.Template && !hasTag(g.Tags, options.NoBackupTag)
		p.cover(g, h)
		p.remember(g, last)
		if h.Backups.Running.Known && !g.Template {
			p.judge(g, h.Backups.History, runs[i])
		}
	}
}

// hasTag ignores case, as Proxmox does by default.
func hasTag(tags, tag string) bool {
	for len(tags) > 0 {
		end := strings.IndexAny(tags, ";, ")
		if end < 0 {
			return strings.EqualFold(tags, tag)
		}
		if end > 0 && strings.EqualFold(tags[:end], tag) {
			return true
		}
		tags = tags[end+1:]
	}
	return false
}

func (p *backupPass) host(h *Host) {
	b := &h.Backups
	if b.History == nil {
		p.allSince = p.now.Unix()
		return
	}
	b.Zone, p.allSince = b.History.Zone, max(p.allSince, b.History.Since)
	switch {
	case h.State != Online: // it makes no backups that we could miss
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
func (p *backupPass) cover(g *Guest, h *Host) {
	p.jobs, p.working = p.jobs[:0], p.working[:0]
	if p.BackupJobs == nil {
		return
	}
	p.jobs = p.BackupJobs.appendSelecting(p.jobs, g, p.PoolsKnown)
	for _, job := range p.jobs {
		next, fault := p.nextRun(job, h)
		if fault != NoFault {
			g.BrokenJob, g.JobFault = &job.BackupJob, fault
			continue
		}
		p.working = append(p.working, job)
		h.Backups.Next = earlier(h.Backups.Next, next)
	}
	switch {
	case len(p.working) > 0:
		g.BackedUp, g.BrokenJob, g.JobFault = maybe.Yes, nil, NoFault
	case p.PoolsKnown || !p.BackupJobs.hasPoolJob(g.Host):
		g.BackedUp = maybe.No
	}
}

// nextRun returns when the job next runs on the host, or why it cannot work there.
func (p *backupPass) nextRun(job *scheduledJob, h *Host) (maybe.Float, JobFault) {
	if fault := p.storageFault(job.Storage, h.Name); fault != NoFault || job.event == nil {
		return maybe.Float{}, fault
	}
	zone := h.Backups.Zone
	if zone == nil {
		zone = time.UTC // near enough to tell whether it ever runs again
	}
	next := p.upcoming.after(p.now.Unix(), job.event, zone)
	if !next.Known {
		return next, ScheduleSpent
	}
	return next.If(h.Backups.Zone != nil), NoFault
}

func (c *Cluster) storageFault(name, host string) JobFault {
	if name == "" || c.StorageConfigs == nil {
		return NoFault
	}
	switch storage, exists := c.StorageConfigs[name]; {
	case !exists:
		return StorageMissing
	case storage.Disabled:
		return StorageDisabled
	case !storage.EnabledOn(host):
		return StorageNotOnHost
	case len(storage.Content) > 0 && !slices.Contains(storage.Content, "backup"):
		return StorageTakesNoBackups
	}
	return NoFault
}

func (p *backupPass) remember(g *Guest, last *Cluster) {
	var before *Guest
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
	if g.Lock != BackupLock {
		return
	}
	g.LockedSince = p.now
	if before != nil && before.Lock == BackupLock {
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
