package advice

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// What it costs to give a goal up.
const (
	never         = 0       // it is not given up: a harm that the stack does not have now, or an HA rule
	harmWeight    = 1       // a harm that the stack has
	placingWeight = 1 << 20 // a guest that must leave a removed host, or a new VM that needs one
)

// goal is something to avoid on every host.
type goal struct {
	cause     outage.Cause // as it was first met; nil unless it is a harm
	weight    int
	conflicts []*conflict
	hopeless  bool // no moves can meet it, even if nothing else is asked
	givenUp   bool // on the solver's present path
}

// conflict is some units that miss a goal if they all share a host.
type conflict struct {
	goal  *goal
	units []*unit // none if the host alone misses it
	host  *host   // on which it was found; nil for an HA rule, and for a new VM that has none
	// onlyHost says that the units miss the goal on no other host.
	onlyHost bool
}

// where returns the host that a layout has all the units on, if it has.
func (c *conflict) where(l layout) (*host, bool) {
	h := c.host
	if !c.onlyHost {
		h = l[c.units[0].index]
	}
	for _, u := range c.units {
		if l[u.index] != h {
			return nil, false
		}
	}
	return h, true
}

// isNewOn reports whether to miss the goal on a host would be worse than the stack is now.
func (g *goal) isNewOn(h *host) bool { return g.weight == never || h != nil && h.guarded }

// isMet reports whether a layout avoids every conflict of the goal that is known.
func (g *goal) isMet(l layout) bool {
	return !g.hopeless && len(g.conflicts) > 0 && !slices.ContainsFunc(g.conflicts, func(c *conflict) bool {
		_, together := c.where(l)
		return together
	})
}

// conflictOn returns a known conflict that a layout has on a host, or nil.
func (g *goal) conflictOn(l layout, h *host) *conflict {
	for _, c := range g.conflicts {
		if at, together := c.where(l); together && at == h {
			return c
		}
	}
	return nil
}

// goalFor returns the goal of avoiding a harm. A harm that the stack did not have at the start is
// never accepted, unless hosts are removed: the smaller cluster may have no way round it.
func (s *search) goalFor(c outage.Cause) *goal {
	key := anywhere(c)
	if s.goalOf[key] == nil {
		g := &goal{cause: c}
		if len(s.removals) > 0 {
			g.weight = harmWeight
		}
		s.goalOf[key] = g
		s.goals = append(s.goals, g)
	}
	return s.goalOf[key]
}

func (s *search) addConflict(c *conflict) {
	s.conflicts = append(s.conflicts, c)
	c.goal.conflicts = append(c.goal.conflicts, c)
	for _, u := range c.units {
		u.conflicts = append(u.conflicts, c)
	}
}

// keepHARules adds a conflict for each pair of guests that HA keeps apart.
func (s *search) keepHARules() {
	rules := &goal{weight: never}
	for _, u := range s.units {
		for _, g := range u.guests {
			_, apart := s.simulators[u.home.Source].Partners(g)
			for _, partner := range apart {
				if other := s.unitOf[partner]; other != nil && other.index > u.index && other.home != u.home {
					s.addConflict(&conflict{goal: rules, units: []*unit{u, other}})
				}
			}
		}
	}
}

// learnFrom assesses the loss of some hosts in a layout, and reports whether that has shown a new conflict.
func (s *search) learnFrom(l layout, hosts ...*host) bool {
	learned := false
	harmsOf := s.assess(l)
	for _, h := range hosts {
		for _, harm := range harmsOf(h) {
			g := s.goalFor(harm)
			switch {
			case g.conflictOn(l, h) != nil, g.hopeless && !g.isNewOn(h):
			case s.hasUsed(1):
				return true
			case len(g.conflicts) == 0 && !g.isNewOn(h) && s.hasUsed(0.5):
				// The rest of the work is kept for the goals that have been taken on.
				g.hopeless = true
				s.cutShort = true
			default:
				s.addConflict(s.findConflict(g, l, h))
				g.hopeless = g.hopeless || g.weight == harmWeight && !s.canMeetAlone(g)
				learned = true
			}
		}
	}
	return learned
}

// findConflict narrows down which of a host's units miss a goal there, and then tries whether they do so on another host too.
func (s *search) findConflict(g *goal, l layout, h *host) *conflict {
	c := &conflict{goal: g, onlyHost: true, host: h}
	peers := s.peers(h)
	if len(peers) == 0 {
		return c
	}
	misses := func(units []*unit) bool { return s.misses(g, l, h, units) }
	suspects := slices.DeleteFunc(s.suspects(g), func(u *unit) bool { return l[u.index] != h })
	switch own := s.ownUnit(g); {
	case own != nil && l[own.index] == h:
		c.units = []*unit{own}
	case misses(nil):
	case misses(suspects):
		c.units = narrow(nil, suspects, misses)
	default:
		c.units = narrow(nil, s.on(l, h), misses)
	}
	if i := slices.IndexFunc(peers, func(peer *host) bool { return len(s.ownNodes(peer)) == 0 }); i >= 0 && len(c.units) > 0 {
		c.onlyHost = !s.misses(g, l, peers[i], c.units)
	}
	return c
}

// ownUnit returns the unit of the one guest that a harm is about, or nil. Where HA sends that
// guest depends on the load of each host, but that is no reason to move the others.
func (s *search) ownUnit(g *goal) *unit {
	key := g.cause.Key()
	for _, source := range s.base.Proxmox {
		if source.Name == key.PVECluster && key.VMID != 0 && source.Cluster != nil {
			return s.unitOf[source.Cluster.Guest(key.VMID)]
		}
	}
	return nil
}

// narrow returns candidates that miss a goal together with the kept units, and of which none can be left out. All
// the candidates are known to miss it, and the kept units alone are known not to. This is Junker's QuickXplain.
func narrow(kept, candidates []*unit, misses func([]*unit) bool) []*unit {
	if len(candidates) <= 1 {
		return candidates
	}
	first, second := candidates[:len(candidates)/2], candidates[len(candidates)/2:]
	if misses(slices.Concat(kept, first)) {
		return narrow(kept, first, misses)
	}
	ofSecond := narrow(slices.Concat(kept, first), second, misses)
	kept = slices.Concat(kept, ofSecond)
	if misses(kept) {
		return ofSecond
	}
	return slices.Concat(narrow(kept, first, misses), ofSecond)
}

// misses reports whether the loss of a host that has only these units would miss the goal.
func (s *search) misses(g *goal, l layout, h *host, units []*unit) bool {
	return slices.Contains(s.harmsOf(l, h, units), anywhere(g.cause))
}

// harmsOf names the harms of losing a host that has only these units. The answer hardly depends on the rest
// of the layout, so it is kept for any. Only keys are kept, since a cause would keep its whole copy of the stack.
func (s *search) harmsOf(l layout, h *host, units []*unit) []outage.Key {
	indexes := make([]int, len(units))
	for i, u := range units {
		indexes[i] = u.index
	}
	slices.Sort(indexes)
	key := fmt.Sprint(h.index, indexes)
	harms, known := s.probes[key]
	if !known {
		for _, c := range s.assessIn(&s.scratch, s.alone(l, h, units))(h) {
			harms = append(harms, anywhere(c))
		}
		s.probes[key] = harms
	}
	return harms
}
