package guests

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// CanMove says whether a guest can be migrated to a host now, has room there, and
// would be left there by HA. Of the options, only CopyDisks counts.
func (c *Cluster) CanMove(g *proxmox.Guest, target string, options Options) Result {
	s, to := c.byVMID[g.VMID], c.byName[target]
	// In this mode Proxmox lets people handle HA's guests as any others.
	if s != nil && (c.pve.HA == nil || c.pve.HA.Disarmed == "ignore") {
		s = nil
	}
	m, b := c.tryNow(g, s, to, options)
	if b != nil {
		r := b.result(g, false)
		r.HA = s != nil
		return r
	}
	return m.result()
}

func (c *Cluster) tryNow(g *proxmox.Guest, s *service, to *host, options Options) (*move, *Obstacle) {
	if b := cmp.Or(c.checkGuest(g, c.pve.Quorate), c.checkStopping(g)); b != nil {
		return nil, b
	}
	if to == nil || !to.Usable() || to.Name == g.Host {
		return nil, &Obstacle{Code: TargetUnusable}
	}
	guests := []*proxmox.Guest{g}
	if s != nil {
		if b := cmp.Or(c.checkService(g), c.checkRules(s, to)); b != nil {
			return nil, b
		}
		// HA takes along the guests that it keeps together.
		for _, other := range s.together {
			if other != s && other.home != to && other.state == started {
				guests = append(guests, other.guest)
			}
		}
	}
	room := c.newRoom()
	var first *move
	for _, each := range guests {
		m := c.tryByHand(each, to, options.CopyDisks)
		m.ha = s != nil
		m.check(m.checkAgent)
		b := cmp.Or(checkLock(each), m.obstacle, room.checkSpace(m.arrival))
		if each.HoldsMemory() != maybe.No {
			b = cmp.Or(b, room.checkMemory(to, size(each)))
		}
		if b != nil && each != g {
			b.Partner = each
		}
		if b != nil {
			return nil, b
		}
		room.take(&m)
		first = cmp.Or(first, &m)
	}
	return first, nil
}

// checkRules finds a rule by which HA would refuse a migration, or undo it.
func (c *Cluster) checkRules(s *service, to *host) *Obstacle {
	if c.pve.HARules == nil {
		return &Obstacle{Code: HARulesUnread}
	}
	for _, other := range s.apart {
		if other.home == to {
			return &Obstacle{Code: PartnerOnTarget, Host: to.Name, Name: other.sid}
		}
	}
	priority, allowed := s.priority(to)
	prefersOther := slices.ContainsFunc(c.usableHosts(to), func(h *host) bool {
		other, _ := s.priority(h)
		return other > priority
	})
	if !allowed || s.failback && prefersOther {
		return &Obstacle{Code: RuleMovesItAway, Host: to.Name, Rule: s.hostRule.name}
	}
	return nil
}
