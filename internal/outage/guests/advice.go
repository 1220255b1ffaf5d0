package guests

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// CanMove says whether a guest can be migrated to a host now, has room there, and
// would be left there by HA. Its Result has the command if it Moves. The options'
// Apart is ignored.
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

func (c *Cluster) tryNow(g *proxmox.Guest, s *service, to *host, options Options) (*move, *obstacle) {
	if b := cmp.Or(c.checkGuest(g, c.pve.Quorate), c.checkStopping(g)); b != nil {
		return nil, b
	}
	if to == nil || !to.Usable() || to.Name == g.Host {
		return nil, blocked(Memory, "Choose another host.", "the target is not another host that is online and out of maintenance")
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
		b := cmp.Or(checkLock(each), m.obstacle, room.checkSpace(m))
		if each.HoldsMemory() != maybe.No {
			b = cmp.Or(b, room.checkMemory(to, size(each)))
		}
		if b != nil && each != g {
			b = blocked(b.reason, b.remedy, "HA keeps it with %s, which cannot move: %s", each.SID(), b.why)
		}
		if b != nil {
			return nil, b
		}
		room.take(m)
		first = cmp.Or(first, m)
	}
	return first, nil
}

// checkRules finds a rule by which HA would refuse a migration, or undo it.
func (c *Cluster) checkRules(s *service, to *host) *obstacle {
	if c.pve.HARules == nil {
		return unknown("HA's rules have not been read")
	}
	for _, other := range s.apart {
		if other.home == to {
			return blocked(HARule, "Choose another host.", "an HA rule keeps it apart from %s on %s", other.sid, to.Name)
		}
	}
	priority, allowed := s.priority(to)
	prefersOther := slices.ContainsFunc(c.usableHosts(to), func(h *host) bool {
		other, _ := s.priority(h)
		return other > priority
	})
	if !allowed || s.failback && prefersOther {
		return blocked(HARule, fmt.Sprintf("Change the %s first.", s.hostRule.name), "its HA %s would move it off %s again", s.hostRule.name, to.Name)
	}
	return nil
}
