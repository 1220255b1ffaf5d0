package api

import (
	"iter"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// lifetimes is how many periods a slow-changing value outlives its lookup.
const lifetimes = 5

// retryPause follows a failed lookup.
const retryPause = 30 * time.Second

// pace is how often each kind of lookup is repeated.
type pace struct {
	readings        time.Duration // pressure and the metrics export
	readingLifetime time.Duration
	settings        time.Duration // backup jobs, replication, votes, permissions
	rare            time.Duration // subscription and version
	guests          time.Duration // config and snapshots
}

func (r *Reader) pace(guests int) pace {
	p := pace{
		readings: time.Minute, readingLifetime: lifetimes * time.Minute,
		settings: time.Minute, rare: 10 * time.Minute,
		guests: max(time.Minute, time.Duration(guests)*time.Second), // one guest a second
	}
	if age := r.options.MaxSampleAge; age > 0 {
		p.readings = min(max(age/2, 2*time.Second), time.Minute)
		p.readingLifetime = max(age, 2*p.readings)
	}
	return p
}

// due reports whether a lookup that repeats after period should run now.
func (l *lookup) due(now time.Time, period time.Duration) bool {
	switch {
	case l.failure == nil:
	case l.failure.Reason == health.Permission:
		period = min(period, max(period/4, retryPause)) // it may be so for every guest
	case l.part != proxmox.PartMetrics: // the export is too slow to hurry
		period = min(period, retryPause)
	}
	return l.outdated || now.Sub(l.tried) >= period
}

// shared yields the lookups of the cluster and of its online hosts, with their periods.
func (r *Reader) shared(p pace) iter.Seq2[*lookup, time.Duration] {
	c := &r.cache
	return func(yield func(*lookup, time.Duration) bool) {
		if !yield(&c.permissions, p.settings) || !yield(&c.backups.lookup, p.settings) || !yield(&c.quorum.lookup, p.settings) {
			return
		}
		for _, h := range c.hosts {
			if h.online && (!yield(&h.pressure.lookup, p.readings) || !yield(&h.guestPressure.lookup, p.readings) ||
				!yield(&h.replications.lookup, p.settings) || !yield(&h.subscription.lookup, p.rare) || !yield(&h.version.lookup, p.rare)) {
				return
			}
		}
		yield(&c.export.lookup, p.readings)
	}
}

// lookups yields every lookup that is wanted and can be asked. The caller holds r.mu.
func (r *Reader) lookups(yield func(*lookup) bool) {
	for l := range r.shared(pace{}) {
		if r.options.Wants(l.part) && !yield(l) {
			return
		}
	}
	configs, snapshots := r.options.Wants(proxmox.PartConfig), r.options.Wants(proxmox.PartSnapshots)
	for _, g := range r.cache.guests {
		if r.cache.online(g.seen.host) && (configs && !yield(&g.config.lookup) || snapshots && !yield(&g.snapshots.lookup)) {
			return
		}
	}
}

func (c *cache) online(host string) bool {
	h := c.hosts[host]
	return h != nil && h.online
}

// The order in which guests' lookups are made.
const (
	likelyConfig = iota // probably a Kubernetes node
	runningConfig
	changedConfig
	firstConfig
	firstSnapshots
	refresh
	ranks
)

// One batch is about a second's calls, so a new priority is soon heeded.
const (
	guestsPerBatch = 16
	sharedPerBatch = 8
)

// plan returns the next batch of lookups.
func (r *Reader) plan(cluster *proxmox.Cluster, likely func(*proxmox.Guest) bool) []*lookup {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, p := r.options.Now(), r.pace(len(cluster.Guests))

	var ranked [ranks][]*lookup
	add := func(rank int, l *lookup) {
		if len(ranked[rank]) < guestsPerBatch && r.options.Wants(l.part) {
			ranked[rank] = append(ranked[rank], l)
		}
	}
	for i := range cluster.Guests {
		g := &cluster.Guests[i]
		cells := r.cache.guests[g.VMID]
		if cells == nil || !r.cache.online(cells.seen.host) {
			continue
		}
		switch config := &cells.config.lookup; {
		case !config.due(now, p.guests):
		case !config.outdated && cells.config.value != nil:
			add(refresh, config)
		case likely(g):
			add(likelyConfig, config)
		case !config.tried.IsZero():
			add(changedConfig, config)
		case g.Kind == proxmox.QEMU && g.State == proxmox.Running:
			add(runningConfig, config)
		default:
			add(firstConfig, config)
		}
		if snapshots := &cells.snapshots.lookup; snapshots.outdated {
			add(firstSnapshots, snapshots)
		} else if snapshots.due(now, p.guests) {
			add(refresh, snapshots)
		}
	}
	batch := slices.Concat(ranked[:]...)
	batch = batch[:min(len(batch), guestsPerBatch)]

	var shared []*lookup
	for l, period := range r.shared(p) {
		if r.options.Wants(l.part) && l.due(now, period) {
			shared = append(shared, l)
		}
	}
	// The longest-waiting go first, so that none starves.
	slices.SortStableFunc(shared, func(a, b *lookup) int { return a.tried.Compare(b.tried) })
	return append(batch, shared[:min(len(shared), sharedPerBatch)]...)
}
