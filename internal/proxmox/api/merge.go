package api

import (
	"maps"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// merge adds the background's lookups to facts, and makes the cache follow the
// hosts and guests that exist. The caller holds r.mu.
func (r *Reader) merge(f *proxmox.Facts) {
	c, now, pace := &r.cache, r.options.Now(), r.pace(len(f.Guests))
	f.BackupJobs, f.BackupsKnown = c.backups.reading(now, lifetimes*pace.settings)
	f.Quorum, _ = c.quorum.reading(now, lifetimes*pace.settings)

	hosts, stalled := map[string]*hostCells{}, map[string]bool{}
	for i := range f.Hosts {
		h := &f.Hosts[i]
		cells := c.hosts[h.Name]
		if cells == nil {
			cells = r.newHostCells(h.Name)
		}
		hosts[h.Name], cells.online = cells, h.State == proxmox.Online
		stalled[h.Name] = r.mergeHost(h, cells, now, pace)
		if jobs, ok := cells.replications.reading(now, lifetimes*pace.settings); ok && cells.online {
			f.Replications = append(f.Replications, jobs...)
		}
	}
	c.hosts = hosts

	c.round++
	pending := false
	for i := range f.Guests {
		g := &f.Guests[i]
		r.mergeGuest(g, now, pace)
		pending = pending || g.ConfigState == proxmox.ConfigPending
		if stalled[g.Host] {
			g.State = proxmox.Unknown
		}
	}
	maps.DeleteFunc(c.guests, func(_ int, g *guestCells) bool { return g.round != c.round })
	c.surveyed = c.surveyed || !pending
	f.Surveying = !c.surveyed

	for i := range f.Storages {
		if s := &f.Storages[i]; stalled[s.Host] {
			s.Active, s.Total, s.Used = maybe.Unknown, maybe.Float{}, maybe.Float{}
		}
	}
}

// mergeHost reports whether the host has stopped writing statistics, which
// Proxmox goes on showing as current for five minutes.
func (r *Reader) mergeHost(h *proxmox.Host, cells *hostCells, now time.Time, pace pace) (stalled bool) {
	h.Subscription, _ = cells.subscription.reading(now, lifetimes*pace.rare)
	h.Version = cells.version.value
	if h.Stats.Uptime.Value != cells.uptime || cells.uptimeChanged.IsZero() {
		cells.uptime, cells.uptimeChanged = h.Stats.Uptime.Value, now
	}

	export, _ := r.cache.export.reading(now, pace.readingLifetime)
	if e := export[h.Name]; e != nil {
		h.SampleTime = e.time
		stalled = r.options.TooOld(r.cache.export.at.Sub(time.Unix(int64(e.time.Value), 0)))
		s := &h.Stats
		s.Load1, s.IOWait, s.SwapTotal, s.SwapUsed, s.NetReceived, s.NetSent = e.load1, e.iowait, e.swapTotal, e.swapUsed, e.received, e.sent
	} else {
		// Without the export there is no sample time, but uptime moves with each sample.
		still := now.Sub(cells.uptimeChanged)
		stalled = h.Stats.Uptime.Known && still > minStillness && r.options.TooOld(still)
	}
	if p, _ := cells.pressure.reading(now, pace.readingLifetime); p != nil {
		h.Stats.Pressure, h.Stats.MemoryAvailable, h.Stats.ARC = p.pressure(), p.MemoryAvailable.Float, p.ARC.Float
	}
	if stalled || !h.Stats.CPUs.Known {
		h.Stats = proxmox.HostStats{}
	}
	return stalled
}

// minStillness is three of the periods in which hosts write their statistics.
const minStillness = 30 * time.Second

func (r *Reader) mergeGuest(g *proxmox.Guest, now time.Time, pace pace) {
	cells := r.cache.guests[g.VMID]
	if cells == nil || cells.seen.kind != g.Kind {
		cells = r.newGuestCells(g.Kind, g.VMID)
		r.cache.guests[g.VMID] = cells
	}
	cells.round = r.cache.round
	if signs := (guestSigns{g.Kind, g.Host, g.Name, g.State, g.Lock}); signs != cells.seen {
		cells.seen = signs
		cells.config.host, cells.config.outdated = g.Host, true
		cells.snapshots.host, cells.snapshots.outdated = g.Host, true
	}

	// The config is identity, so it has no lifetime.
	host := r.cache.hosts[g.Host]
	switch g.Config = cells.config.value; {
	case g.Config != nil, !r.options.Wants(proxmox.PartConfig):
	case host == nil || !host.online || cells.config.failure != nil:
		g.ConfigState = proxmox.ConfigUnreachable
	default:
		g.ConfigState = proxmox.ConfigPending
	}
	g.Snapshots, _ = cells.snapshots.reading(now, lifetimes*pace.guests)
	if host != nil {
		pressures, _ := host.guestPressure.reading(now, pace.readingLifetime)
		g.Stats.Pressure = pressures[g.VMID]
	}
}
