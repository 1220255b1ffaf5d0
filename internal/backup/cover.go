package backup

import (
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// cover finds the guest's jobs, and the storages that they write to.
func (p *pass) cover(g *proxmox.Guest, h *proxmox.Host) {
	p.jobs = p.jobs[:0]
	p.scheduled = p.scheduled[:0]
	if p.BackupJobs == nil {
		return
	}
	p.jobs = p.BackupJobs.AppendSelecting(p.jobs, g, p.PoolsKnown)
	works := false
	for _, job := range p.jobs {
		next, spent := p.nextRun(job, h)
		fault := proxmox.ScheduleSpent
		if !spent {
			fault = storageFault(&p.Cluster, &job.BackupJob, h.Name)
			p.scheduled = append(p.scheduled, job)
		}
		if fault != proxmox.NoFault {
			g.BrokenJob, g.JobFault = &job.BackupJob, fault
			continue
		}
		works = true
		h.Backups.Next = earlier(h.Backups.Next, next)
	}
	if !works {
		p.scheduled = p.scheduled[:0]
		if p.knowsJobsOf(g) {
			g.BackedUp = maybe.No
		}
		return
	}
	g.BackedUp = maybe.Yes
	g.BrokenJob, g.JobFault = nil, proxmox.NoFault
	// The storage of a broken job is judged too, or the job that works would hide it.
	for _, job := range p.scheduled {
		at, listed := slices.BinarySearchFunc(g.BackupStorages, job.Storage, func(s proxmox.StorageBackup, name string) int {
			return strings.Compare(s.Storage, name)
		})
		if !listed {
			g.BackupStorages = slices.Insert(g.BackupStorages, at, proxmox.StorageBackup{Storage: job.Storage})
		}
	}
}

// knowsJobsOf reports whether every job that selects the guest is known.
func (p *pass) knowsJobsOf(g *proxmox.Guest) bool {
	return p.BackupJobs != nil && (p.PoolsKnown || !p.BackupJobs.HasPoolJob(g.Host))
}

// nextRun returns when the job next runs on the host, and whether its schedule never comes again.
func (p *pass) nextRun(job *proxmox.ScheduledJob, h *proxmox.Host) (next maybe.Float, spent bool) {
	if job.Event == nil {
		return maybe.Float{}, false
	}
	zone := h.Backups.Zone
	if zone == nil {
		zone = time.UTC // near enough to tell whether it ever runs again
	}
	next = p.upcoming.after(p.now.Unix(), job.Event, zone)
	return next.If(h.Backups.Zone != nil), !next.Known()
}

func storageFault(c *proxmox.Cluster, job *proxmox.BackupJob, host string) proxmox.JobFault {
	if job.Storage == "" || c.StorageConfigs == nil {
		return proxmox.NoFault
	}
	storage, exists := c.StorageConfigs[job.Storage]
	if job.HasHook {
		// A hook can wake a server and enable its storage. If it does not, the job fails, and that shows.
		storage.Disabled = false
	}
	switch {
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
