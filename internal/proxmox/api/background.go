package api

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const (
	// Without scrapes, the background reads the status itself this often, to
	// learn which hosts are online.
	statusPeriod = 70 * time.Second
	statusCheck  = 2 * time.Second
)

// background is the state of the lookups. The reader's mu guards it.
type background struct {
	rows        []*rowHealth
	clusterRows scope[proxmox.Facts]
	hostRows    scope[proxmox.Host]
	guestRows   scope[proxmox.Guest]

	cluster *proxmox.Cluster // as last read; nil while the status is down
	whole   *object[proxmox.Facts]
	hosts   map[string]*object[proxmox.Host]
	guests  map[int]*guestObject
	ordered []*guestObject // as cluster has them, which spares each look for work a search of guests
	round   uint64         // counts reads, to find the guests that are gone

	allConfigsTried bool
	// Counts of the values that unlock other rows: those that have arrived, those in
	// the last facts, and those in cluster. A read is needed until they agree.
	unlocked, unlockedMerged, unlockedFollowed int
	unlockTried                                chan struct{} // wakes Poll, as a command may be waiting
}

type guestObject struct {
	*object[proxmox.Guest]
	seen  guestSummary
	round uint64
}

// guestSummary is what the resources show of a guest. When it changes, the
// guest's config probably has too.
type guestSummary struct {
	kind, host, name, state, lock string
}

// Poll implements source.Poller.
func (r *reader) Poll(ctx context.Context, refresh func(context.Context) *proxmox.Snapshot) {
	defer r.client.CloseIdleConnections()
	r.refresh = refresh
	var scheduler sync.WaitGroup
	defer scheduler.Wait()
	scheduler.Go(func() { r.scheduler.Run(ctx) })

	for ctx.Err() == nil {
		if r.readDue() {
			refresh(ctx)
		}
		select {
		case <-ctx.Done():
		case <-r.unlockTried:
		case <-time.After(statusCheck):
		}
	}
}

func (r *reader) readDue() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	moreToUnlock := slices.ContainsFunc(r.rows, func(row *rowHealth) bool { return row.unlocks && row.count[untried] > 0 })
	return r.unlockUnseen() && !moreToUnlock || r.options.Now().Sub(r.lastRead) > statusPeriod
}

// unlockUnseen reports whether a value has arrived that the When of other rows has not seen.
func (r *reader) unlockUnseen() bool { return r.cluster != nil && r.unlocked != r.unlockedFollowed }

// Pending implements source.Poller.
func (r *reader) Pending() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cluster == nil {
		return 0
	}
	n := 0
	for _, row := range r.rows {
		n += row.count[untried]
	}
	if r.unlockUnseen() {
		return max(n, 1)
	}
	return n
}

// Lock implements source.Poller.
func (r *reader) Lock() { r.mu.Lock() }

// Unlock implements source.Poller.
func (r *reader) Unlock() { r.mu.Unlock() }

// Follow implements source.Poller. It makes the lookups follow the hosts and
// guests that exist.
func (r *reader) Follow(c *proxmox.Cluster) {
	defer r.scheduler.OffersChanged()
	r.cluster = c
	if c == nil {
		return
	}
	r.unlockedFollowed = r.unlockedMerged
	r.clusterRows.reset(r.options, 0)
	r.whole.follow(c, &proxmox.Facts{Cluster: *c}, true)
	r.followHosts(c)
	r.followGuests(c)
	r.reportChanges()
	r.reportAwaited()
}

func (r *reader) followHosts(c *proxmox.Cluster) {
	r.hostRows.reset(r.options, 0)
	for i := range c.Hosts {
		h := &c.Hosts[i]
		if r.hosts[h.Name] == nil {
			r.hosts[h.Name] = r.hostRows.newObject(r)
			r.hosts[h.Name].host = h.Name
		}
		o := r.hosts[h.Name]
		if booted := h.Stats.Started; booted.Known() && booted.Value() != o.booted {
			o.booted = booted.Value()
			o.changed()
		}
		o.follow(c, h, h.State == proxmox.Online)
	}
	maps.DeleteFunc(r.hosts, func(name string, o *object[proxmox.Host]) bool {
		gone := c.Host(name) == nil
		if gone {
			o.forget()
		}
		return gone
	})
}

func (r *reader) followGuests(c *proxmox.Cluster) {
	r.guestRows.reset(r.options, time.Duration(len(c.Guests))*time.Second)
	r.round++
	r.ordered = make([]*guestObject, len(c.Guests))
	for i := range c.Guests {
		g := &c.Guests[i]
		o := r.guests[g.VMID]
		if o != nil && o.seen.kind != g.Kind {
			o.forget()
			o = nil
		}
		if o == nil {
			o = &guestObject{object: r.guestRows.newObject(r)}
			r.guests[g.VMID] = o
		}
		if summary := (guestSummary{g.Kind, g.Host, g.Name, g.State, g.Lock}); summary != o.seen {
			o.seen, o.host, o.vmid = summary, g.Host, g.VMID
			o.changed()
		}
		o.round, r.ordered[i] = r.round, o
		o.follow(c, g, c.Host(g.Host).State == proxmox.Online)
	}
	if len(r.guests) == len(c.Guests) {
		return // none is gone
	}
	maps.DeleteFunc(r.guests, func(_ int, o *guestObject) bool {
		if o.round != r.round {
			o.forget()
		}
		return o.round != r.round
	})
}

// Merge implements source.Poller. It adds the values that stand to facts, which are sorted.
func (r *reader) Merge(f *proxmox.Facts) {
	now := r.options.Now()
	r.unlockedMerged = r.unlocked
	for _, row := range r.rows {
		row.shown, row.expired, row.incomplete = 0, 0, false
	}
	r.clusterRows.apply(r.whole, f, f, true, now)
	for i := range f.Hosts {
		h := &f.Hosts[i]
		r.hostRows.apply(r.hosts[h.Name], f, h, h.State == proxmox.Online, now)
		r.hosts[h.Name].noteFailures(h)
	}
	configsPending := false
	for i := range f.Guests {
		g := &f.Guests[i]
		var known *object[proxmox.Guest]
		if o := r.guests[g.VMID]; o != nil && o.seen.kind == g.Kind {
			known = o.object
		}
		host := f.Host(g.Host)
		r.guestRows.apply(known, f, g, host.State == proxmox.Online, now)
		if !inTransit(g) {
			known.noteFailures(host)
		}
		configsPending = configsPending || g.ConfigState == proxmox.ConfigPending
	}
	r.allConfigsTried = r.allConfigsTried || !configsPending
	f.ConfigsPending = !r.allConfigsTried
	r.reportExpired()
	r.reportIncomplete()
}

// The order in which lookups are made.
const (
	rankShared = iota // of the cluster and its hosts
	rankNamedByNode
	rankSizeOfNode
	rankMayHoldNode
	rankRunningConfig
	rankChangedConfig
	rankFirstConfig
	rankFirstOther
	rankRefresh
)

// offers yields every lookup that is wanted.
func (r *reader) offers(yield func(poll.Offer) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cluster == nil || !r.whole.offer(func(*lookup[proxmox.Facts]) int { return rankShared }, yield) {
		return
	}
	for i := range r.cluster.Hosts {
		if !r.hosts[r.cluster.Hosts[i].Name].offer(func(*lookup[proxmox.Host]) int { return rankShared }, yield) {
			return
		}
	}
	// It indexes every node and guest, so it is made only when a config is new.
	index := sync.OnceValue(func() func(*proxmox.Guest) proxmox.Likelihood { return r.likely(r.cluster) })
	likely := func(g *proxmox.Guest) proxmox.Likelihood { return index()(g) }
	for i, o := range r.ordered {
		g := &r.cluster.Guests[i]
		if !o.offer(func(l *lookup[proxmox.Guest]) int { return guestRank(l, g, likely) }, yield) {
			return
		}
	}
}

func guestRank(l *lookup[proxmox.Guest], g *proxmox.Guest, likely func(*proxmox.Guest) proxmox.Likelihood) int {
	switch {
	case l.triedRevision == l.object.revision && (l.row.name != proxmox.PartConfig || !l.fetched.IsZero()):
		return rankRefresh
	case l.row.name != proxmox.PartConfig:
		return rankFirstOther
	}
	switch likelihood := likely(g); {
	case likelihood > proxmox.NoNode:
		return rankNamedByNode + int(proxmox.NamedByNode-likelihood)
	case l.state != untried:
		return rankChangedConfig
	case g.Kind == proxmox.QEMU && g.State == proxmox.Running:
		return rankRunningConfig
	}
	return rankFirstConfig
}
