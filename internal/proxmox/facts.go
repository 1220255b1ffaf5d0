package proxmox

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Facts are what a reader found, before the rules that both readers share.
type Facts struct {
	Cluster
	// SampleMarks has, by host, the time or the uptime of its last sample, in seconds.
	SampleMarks map[string]float64
	HAFacts     *HAFacts // nil if unknown
	BackupFacts
	PoolsKnown bool
}

// startJitter is how far a start time may seem to move without a restart. It
// is worked out from an uptime that hosts write only every 10 s.
const startJitter = 30

// SettleMembers sorts the facts, and decides which hosts exist and which of them are online.
func (f *Facts) SettleMembers() {
	f.Sort()
	f.doubtPeers()
}

// Normalize applies the rules to facts that are sorted. Identity that they lack
// comes from last, the cluster as it was last read, and from lastHA.
func (f *Facts) Normalize(last *Cluster, lastHA *HAFacts) *Cluster {
	c := &f.Cluster
	if last == nil {
		last = &Cluster{}
	}
	for i := range c.Hosts {
		c.Hosts[i].normalize(last.Host(c.Hosts[i].Name))
	}
	earlier := last.GuestCursor()
	for i := range c.Guests {
		g := &c.Guests[i]
		host := c.Host(g.Host)
		g.normalize(host)
		if before := earlier.Seek(g.VMID); before != nil && before.Kind == g.Kind {
			g.keepIdentity(before, f.PoolsKnown)
			g.measureRates(before)
		}
		// The requested state is identity, so it outlasts a failed read of HA.
		if lastHA != nil {
			g.Expected = expected(g, lastHA.requested(g.SID()))
		}
		host.count(g)
	}
	for i := range c.Hosts {
		h := &c.Hosts[i]
		h.CPUAllocation = h.CPUAllocation.Div(h.Stats.CPUs)
		h.MemoryAllocation = h.MemoryAllocation.Div(h.Stats.MemoryTotal)
	}
	for i := range c.Storages {
		c.Storages[i].normalize(c.Host(c.Storages[i].Host))
	}
	if f.HAFacts != nil {
		f.HAFacts.apply(c)
	}
	f.applyHealth()
	return c
}

// Sort orders every list, and drops repeats and whatever lacks its host or guest.
// It alone decides which hosts exist: the members, whatever folders are left over.
func (c *Cluster) Sort() {
	c.Hosts = sortUnique(c.Hosts, func(a, b *Host) int { return cmp.Compare(a.Name, b.Name) })
	c.Guests = sortUnique(c.Guests, func(a, b *Guest) int { return cmp.Compare(a.VMID, b.VMID) })
	listed := map[string]bool{}
	for i := range c.Hosts {
		listed[c.Hosts[i].Name] = true
	}
	for i := range c.Guests {
		if !listed[c.Guests[i].Host] {
			orphan := c.Guests[i]
			orphan.normalize(&Host{State: Unknown})
			c.Orphans = append(c.Orphans, orphan)
		}
	}
	if len(c.Orphans) > 0 {
		c.Guests = slices.DeleteFunc(c.Guests, func(g Guest) bool { return !listed[g.Host] })
	}
	c.Storages = slices.DeleteFunc(c.Storages, func(s Storage) bool { return !listed[s.Host] })
	c.Storages = sortUnique(c.Storages, func(a, b *Storage) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Name, b.Name))
	})
	c.Replications = slices.DeleteFunc(c.Replications, func(r Replication) bool { return c.Guest(r.VMID) == nil })
	c.Replications = sortUnique(c.Replications, func(a, b *Replication) int { return cmp.Compare(a.ID, b.ID) })
}

// sortUnique compares through pointers, as the items are large.
func sortUnique[T any](items []T, compare func(a, b *T) int) []T {
	sort.Slice(items, func(i, j int) bool { return compare(&items[i], &items[j]) < 0 })
	kept := 0
	for i := range items {
		if kept == 0 || compare(&items[kept-1], &items[i]) != 0 {
			if kept != i {
				items[kept] = items[i]
			}
			kept++
		}
	}
	return items[:kept]
}

func (h *Host) normalize(before *Host) {
	if h.State != Online {
		h.Stats, h.Subscription = HostStats{}, nil
	}
	if before != nil {
		h.Stats.keepStartTime(&before.Stats.Usage)
		h.Address = cmp.Or(h.Address, before.Address)
		if !h.Stats.CPUs.Known() {
			h.Level = cmp.Or(h.Level, before.Level)
		}
	}
	h.GuestCounts = map[GuestClass]int{}
	for _, kind := range []string{QEMU, LXC} {
		for _, state := range []string{Running, Stopped, Unknown} {
			h.GuestCounts[GuestClass{kind, state}] = 0
		}
	}
	h.CPUAllocation, h.MemoryAllocation = maybe.Of(0), maybe.Of(0)
	h.PromisedMemory = maybe.Of(0).If(h.Stats.MemoryTotal.Known())
}

func (h *Host) count(g *Guest) {
	if g.Template {
		return
	}
	h.GuestCounts[GuestClass{g.Kind, g.State}]++
	if g.State == Running {
		h.CPUAllocation = h.CPUAllocation.Add(g.Stats.CPUs)
	}
	if g.HoldsMemory() == maybe.Yes {
		h.MemoryAllocation = h.MemoryAllocation.Add(g.Stats.MemoryTotal)
		h.PromisedMemory = h.PromisedMemory.Add(maybe.Of(g.promisedMemory()))
	}
}

func (g *Guest) normalize(host *Host) {
	// Proxmox goes on saying "running" for five minutes after a host dies.
	if host.State != Online || g.State == "" {
		g.State = Unknown
	}
	switch g.State {
	case Unknown:
		g.Stats = GuestStats{}
	case Stopped:
		s := g.Stats
		g.Stats = GuestStats{Usage: Usage{CPUs: s.CPUs, MemoryTotal: s.MemoryTotal, DiskTotal: s.DiskTotal}}
	}
	if g.Kind == QEMU {
		g.Stats.DiskUsed = maybe.Float{} // always 0
	}
	if g.Config != nil {
		g.Name = cmp.Or(g.Name, g.Config.Name)
		g.Template = g.Template || g.State == Unknown && g.Config.Template
	}
}

// keepIdentity keeps the identity that Proxmox forgets while a guest's host is down.
func (g *Guest) keepIdentity(before *Guest, poolsKnown bool) {
	g.Stats.keepStartTime(&before.Stats.Usage)
	if g.Name == "" {
		g.Name = before.Name
	}
	if g.State == Unknown && before.Template {
		g.Template = true
	}
	if !poolsKnown {
		g.Pool = before.Pool
	}
}

func (u *Usage) keepStartTime(before *Usage) {
	if moved := u.Started.Sub(before.Started); moved.Known() && math.Abs(moved.Value()) <= startJitter && u.Uptime.Value() >= before.Uptime.Value() {
		u.Started = before.Started
	}
}

func (s *Storage) normalize(host *Host) {
	switch {
	case host.State != Online:
		s.Active, s.Total, s.Used = maybe.Unknown, maybe.Float{}, maybe.Float{}
	case s.Active != maybe.Yes && !host.Stats.CPUs.Known():
		// A host that writes nothing says nothing about its storages.
		s.Active = maybe.Unknown
	}
}
