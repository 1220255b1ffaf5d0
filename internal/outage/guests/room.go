package guests

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// room is the memory and the local storage that hosts have left as guests arrive.
type room struct {
	cluster *Cluster
	taken   []float64 // bytes of memory, by host
	// atRisk is the bytes more that each host gets if HA chooses otherwise than predicted.
	atRisk   []float64
	sent     [][]*proxmox.Guest // that HA is predicted to send, by host
	guessed  []float64          // the part of taken that rests on a guess
	space    map[*proxmox.Storage]float64
	sizeless bool // a guest or a target of HA's has no known memory
}

func (c *Cluster) newRoom() *room {
	n := len(c.hosts)
	return &room{
		cluster: c, taken: make([]float64, n), atRisk: make([]float64, n), guessed: make([]float64, n),
		sent: make([][]*proxmox.Guest, n), space: map[*proxmox.Storage]float64{},
	}
}

// clone returns a room that take can change alone.
func (r *room) clone() *room {
	c := *r
	c.taken, c.space = slices.Clone(r.taken), maps.Clone(r.space)
	return &c
}

func (r *room) free(h *host) maybe.Float { return h.freeMemory.Sub(maybe.Of(r.taken[h.index])) }

// sendByHA counts a guest that HA is predicted to send to one of the possible hosts.
func (r *room) sendByHA(g *proxmox.Guest, to *host, possible []*host) {
	need := size(g)
	r.taken[to.index] += need.Value()
	if len(possible) > 1 {
		r.guessed[to.index] += need.Value()
	} else {
		r.sent[to.index] = append(r.sent[to.index], g)
	}
	for _, h := range possible {
		r.sizeless = r.sizeless || !need.Known() || !h.freeMemory.Known()
		if h != to {
			r.atRisk[h.index] += need.Value()
		}
	}
}

// allowFor notes that HA may fill the hosts as in the other room, with more on some and less on others.
// If that overfills a host too, it gives no reason to doubt an overfill in this one.
func (r *room) allowFor(other *room) {
	otherFits := !slices.ContainsFunc(r.cluster.hosts, func(h *host) bool { return other.shortfall(h) > 0 })
	for i := range r.taken {
		r.atRisk[i] = max(r.atRisk[i], other.taken[i]-r.taken[i])
		if otherFits {
			r.guessed[i] = max(r.guessed[i], r.taken[i]-other.taken[i])
		}
	}
}

// shortfall returns the bytes that a host is sure to lack for the guests that HA sends there.
func (r *room) shortfall(h *host) float64 {
	free := r.free(h)
	if !free.Known() || len(r.sent[h.index]) == 0 {
		return 0
	}
	return max(-free.Value()-r.guessed[h.index], 0)
}

// take counts a move that a person makes.
func (r *room) take(m *move) {
	r.taken[m.to.index] += size(m.guest).Value()
	r.takeSpace(m)
}

func (r *room) takeSpace(m *move) {
	for _, v := range m.copied {
		r.space[m.to.storages[v.Storage]] += v.Size.Value()
	}
}

func (r *room) hasSpace(a arrival) bool { return r.checkSpace(a) == nil }

// checkSpace counts each copied disk in full, as a copy can fill a thin one.
func (r *room) checkSpace(a arrival) *Obstacle {
	need := map[*proxmox.Storage]float64{}
	for _, v := range a.copied {
		s := a.to.storages[v.Storage]
		if s == nil {
			continue
		}
		need[s] += v.Size.Value()
		if free := s.Total.Sub(s.Used); free.Known() && free.Value() < r.space[s]+need[s] {
			return &Obstacle{Code: StorageFull, Host: a.to.Name, Name: s.Name}
		}
	}
	return nil
}

func (r *room) checkMemory(to *host, need maybe.Float) *Obstacle {
	free := r.free(to)
	switch {
	case !need.Known():
		return &Obstacle{Code: MemoryUnknown}
	case !free.Known():
		return &Obstacle{Code: FreeMemoryUnknown, Host: to.Name}
	case free.Value() < need.Value():
		return &Obstacle{Code: LacksMemory, Host: to.Name, Need: need.Value(), Have: max(free.Value(), 0)}
	}
	return nil
}

// finish adds to the outcome the hosts that HA overfills, or may, and sorts it.
func (r *room) finish(o *Outcome) *Outcome {
	for i, h := range r.cluster.hosts {
		free := r.free(h)
		if short := r.shortfall(h); short > 0 {
			slices.SortFunc(r.sent[i], func(a, b *proxmox.Guest) int { return cmp.Compare(a.VMID, b.VMID) })
			o.Overfilled = append(o.Overfilled, Overfill{Host: h.Host, Short: short, Guests: r.sent[i]})
		} else if free.Known() && free.Value() < r.atRisk[i] && r.atRisk[i]+r.guessed[i] > 0 {
			o.doubt(HATargets)
		}
	}
	if r.sizeless {
		o.doubt(TargetMemory)
	}
	o.sort()
	return o
}
