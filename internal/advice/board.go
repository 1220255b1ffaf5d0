package advice

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// host is a host of the stack, or one that is added on paper.
type host struct {
	*placement.Host
	index   int
	like    string // the host that it is like, if it is added on paper
	removed bool
	// guarded says that its loss does no harm now, so no move may bring it one.
	guarded bool
}

// unit is what moves as one: a guest, the guests that HA keeps together, or a new VM.
type unit struct {
	index  int
	home   *host // nil for a new VM
	guests []*proxmox.Guest
	newVM  *VM

	needs, frees float64     // the bytes that a target must have, and that its home gains
	conflicts    []*conflict // those that it is in
	routes       []*route    // nil until they are asked for
}

// layout has the host of each unit, by its index. A new VM that has none yet has nil.
type layout []*host

// with returns a copy in which some units are on another host.
func (l layout) with(to *host, units ...*unit) layout {
	changed := slices.Clone(l)
	for _, u := range units {
		changed[u.index] = to
	}
	return changed
}

// board is the stack as hosts and units.
type board struct {
	base     *stack.Snapshot // with the hosts that are added on paper
	hosts    []*host
	units    []*unit
	unitOf   map[*proxmox.Guest]*unit
	removals []stack.Change
	// simulators say whether a guest of base can move.
	simulators map[*proxmox.Snapshot]*guests.Cluster
}

func newBoard(base *stack.Snapshot) *board {
	b := &board{base: base, unitOf: map[*proxmox.Guest]*unit{}, simulators: map[*proxmox.Snapshot]*guests.Cluster{}}
	for i := range base.Placement.Hosts {
		b.hosts = append(b.hosts, &host{Host: &base.Placement.Hosts[i], index: i})
	}
	for _, source := range base.Proxmox {
		if source.Cluster == nil {
			continue
		}
		b.simulators[source] = guests.NewCluster(source.Cluster)
		for i := range source.Cluster.Guests {
			if g := &source.Cluster.Guests[i]; g.HoldsMemory() != maybe.No && b.unitOf[g] == nil {
				b.addGuest(source, g)
			}
		}
	}
	return b
}

func (b *board) addGuest(source *proxmox.Snapshot, first *proxmox.Guest) {
	u := &unit{index: len(b.units), home: b.host(source.Name, first.Host)}
	together, _ := b.simulators[source].Partners(first)
	for _, g := range slices.Concat([]*proxmox.Guest{first}, together) {
		if g.Host == first.Host && g.HoldsMemory() != maybe.No && b.unitOf[g] == nil {
			b.unitOf[g] = u
			u.guests = append(u.guests, g)
			u.needs += g.Stats.MemoryTotal.Value()
			u.frees += stack.MemoryFreedBy(g)
		}
	}
	b.units = append(b.units, u)
}

func (b *board) host(pveCluster, name string) *host {
	return b.hosts[slices.IndexFunc(b.hosts, func(h *host) bool { return h.Name == name && h.Source.Name == pveCluster })]
}

// home returns the layout as it is.
func (b *board) home() layout {
	l := make(layout, len(b.units))
	for i, u := range b.units {
		l[i] = u.home
	}
	return l
}

// on returns the units that a layout has on a host.
func (b *board) on(l layout, h *host) []*unit {
	var units []*unit
	for i, u := range b.units {
		if l[i] == h {
			units = append(units, u)
		}
	}
	return units
}

// peers returns the other hosts of a host's cluster that are up, and stay.
func (b *board) peers(of *host) []*host {
	return slices.DeleteFunc(slices.Clone(b.hosts), func(h *host) bool { return h == of || h.Source != of.Source || h.removed || !h.Up() })
}

// alone returns a layout in which a host has only these units. Its other units wait on a peer, which it must have.
func (b *board) alone(l layout, h *host, units []*unit) layout {
	return l.with(b.peers(h)[0], b.on(l, h)...).with(h, units...)
}

// changes returns what puts a unit on a host.
func (u *unit) changes(to *host) []stack.Change {
	if u.newVM != nil {
		return []stack.Change{stack.AddGuest{PVECluster: to.Source.Name, Host: to.Name, MemoryBytes: u.needs}}
	}
	changes := make([]stack.Change, len(u.guests))
	for i, g := range u.guests {
		changes[i] = stack.MoveGuest{PVECluster: to.Source.Name, VMID: g.VMID, To: to.Name}
	}
	return changes
}

// paper returns the stack in a layout. A removed host is gone from it once all such hosts are empty.
func (b *board) paper(l layout) *stack.Snapshot { return b.paperIn(&stack.Scratch{}, l) }

func (b *board) paperIn(scratch *stack.Scratch, l layout) *stack.Snapshot {
	var changes []stack.Change
	for i, u := range b.units {
		if l[i] != u.home {
			changes = append(changes, u.changes(l[i])...)
		}
	}
	if !slices.ContainsFunc(l, func(h *host) bool { return h != nil && h.removed }) {
		changes = append(changes, b.removals...)
	}
	return must(b.base.WithIn(scratch, changes...))
}

// must takes the result of changes that name only what the snapshot is known to have.
func must(changed *stack.Snapshot, err error) *stack.Snapshot {
	if err != nil {
		panic(err)
	}
	return changed
}

// in returns the same host in a changed snapshot, or nil if it has been removed.
func (h *host) in(snapshot *stack.Snapshot) *placement.Host {
	return snapshot.Placement.Host(h.Source.Name, h.Name)
}

// anywhere returns the key of a cause without its host. A harm that has only gone to another host is not mended.
func anywhere(c outage.Cause) outage.Key {
	key := c.Key()
	key.PVEHost = ""
	return key
}
