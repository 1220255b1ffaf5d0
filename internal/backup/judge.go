// Package backup works out the state of each guest's backups. Judge goes by the
// jobs and the hosts' tasks, and Survey adds what the storages really hold.
package backup

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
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
	scheduled     []*proxmox.ScheduledJob // those of them that will run again; empty unless one can work
}

// Judge adds to the facts what follows from the jobs and the hosts' histories. last may be nil.
func Judge(f *proxmox.Facts, last *proxmox.Cluster, options proxmox.Options) {
	p := pass{
		Facts: f, now: options.Now(), upcoming: nextRuns{}, due: nextRuns{},
		failedJobs: map[*proxmox.JobFailure][]*proxmox.ScheduledJob{},
	}
	for i := range f.Hosts {
		p.host(&f.Hosts[i])
	}
	runs, earlierGuests := p.runsByGuest(), last.GuestCursor()
	for i := range f.Guests {
		g := &f.Guests[i]
		h := f.Host(g.Host)
		g.BackupExpected = !g.Template && !g.HasTag(options.NoBackupTag)
		g.CreatedAt = runs[i].Created
		if g.Config != nil {
			g.CreatedAt = max(g.CreatedAt, int64(g.Config.Created.Value()))
		}
		p.cover(g, h)
		p.remember(g, earlierGuests.Seek(g.VMID), last == nil)
		if h.State == proxmox.Online && h.Backups.History != nil && !g.Template {
			p.judge(g, &h.Backups, runs[i])
		}
	}
}

func (p *pass) host(h *proxmox.Host) {
	b := &h.Backups
	if b.History == nil {
		p.allSince = p.now.Unix()
		return
	}
	b.Zone = b.History.Zone
	p.allSince = max(p.allSince, b.History.Since)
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

// remember carries over what only an earlier snapshot can tell: since when each job has covered the guest, and since when it is locked.
func (p *pass) remember(g, before *proxmox.Guest, firstRead bool) {
	switch {
	case before != nil:
		g.KnownCover = before.KnownCover
	case !firstRead:
		g.KnownCover.At = p.now.Unix()
	default:
		// Containers have no creation time, and a clone has that of its template.
		g.KnownCover.At = int64(g.Stats.Started.Value())
	}
	for i := range g.BackupStorages {
		g.BackupStorages[i].CoveredSince = g.KnownCover.Since(g.BackupStorages[i].Storage)
	}
	if p.knowsJobsOf(g) {
		g.KnownCover = proxmox.BackupCover{At: p.now.Unix(), Storages: g.BackupStorages}
	}

	if g.Lock != proxmox.BackupLock {
		return
	}
	g.LockedSince = p.now
	if before != nil && before.Lock == proxmox.BackupLock {
		g.LockedSince = before.LockedSince
	}
}
