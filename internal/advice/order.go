package advice

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// With up to maxReordered moves left, every order of them is tried. With more, the first move that can be made is made.
const maxReordered = 5

// step is the move of a unit to its host in a solution's layout.
type step struct {
	unit    *unit
	exposes bool // see Move.Exposes
}

// state is the Proxmox clusters between two moves.
type state struct {
	snapshot   *stack.Snapshot
	layout     layout
	simulators map[*proxmox.Snapshot]*guests.Cluster // filled as they are needed
}

func (s *search) newState() state {
	return state{snapshot: &stack.Snapshot{Time: s.base.Time, Proxmox: s.base.Proxmox}, layout: s.home(), simulators: s.simulators}
}

func (t state) after(s *search, u *unit, to *host) state {
	s.work += s.paperWork / 2
	return state{
		snapshot: must(t.snapshot.With(u.changes(to)...)), layout: t.layout.with(to, u),
		simulators: map[*proxmox.Snapshot]*guests.Cluster{},
	}
}

// allows reports whether Proxmox would take a unit to a host now, and the host has the memory.
func (t state) allows(s *search, u *unit, to *host) bool {
	source := t.snapshot.Proxmox[slices.Index(s.base.Proxmox, to.Source)]
	if u.newVM != nil {
		return source.Cluster.Host(to.Name).FreeMemory().Value() >= u.needs
	}
	if t.simulators[source] == nil {
		t.simulators[source] = guests.NewCluster(source.Cluster)
	}
	// HA takes the unit's other guests along.
	r := t.simulators[source].CanMove(source.Cluster.Guest(u.guests[0].VMID), to.Name, guests.Options{CopyDisks: s.options.CopyDisks})
	return r.Moves()
}

// exposes reports whether a unit's arrival would bring a host a new harm.
func (t state) exposes(u *unit, to *host) bool {
	l := t.layout.with(to, u)
	return slices.ContainsFunc(u.conflicts, func(c *conflict) bool {
		_, together := c.where(l)
		return together && c.goal.cause != nil && c.goal.isNewOn(to)
	})
}

// order puts moves in an order in which Proxmox takes each, and if possible in one in which none does a new harm. New VMs come last.
func (s *search) order(moves []*route) ([]step, bool) {
	moves = slices.Clone(moves)
	slices.SortFunc(moves, func(a, b *route) int { return a.unit.index - b.unit.index })
	if steps, found := s.orderFrom(s.newState(), moves, false); found {
		return steps, true
	}
	return s.orderFrom(s.newState(), moves, true)
}

func (s *search) orderFrom(t state, moves []*route, mayExpose bool) ([]step, bool) {
	for i, r := range moves {
		next := step{unit: r.unit, exposes: t.exposes(r.unit, r.to)}
		if r.unit.newVM != nil && i > 0 || next.exposes && !mayExpose || !t.allows(s, r.unit, r.to) {
			continue
		}
		if len(moves) == 1 {
			return []step{next}, true
		}
		rest, found := s.orderFrom(t.after(s, r.unit, r.to), slices.Delete(slices.Clone(moves), i, i+1), mayExpose)
		if found || len(moves) > maxReordered {
			return append([]step{next}, rest...), found
		}
	}
	return nil, len(moves) == 0
}
