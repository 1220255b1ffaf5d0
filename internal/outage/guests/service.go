package guests

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// state is a service's state in the HA manager, less those that place alike.
type state uint8

const (
	stopped state = iota
	started
	held       // in error or frozen: it counts on its host, and HA leaves it alone
	recovering // its host is fenced
	stopping   // a stopped service that has just been recovered
	migrating
)

// service is a guest that HA manages.
type service struct {
	guest *proxmox.Guest
	sid   string
	index int
	home  *host
	state state
	need  demand

	failback  bool
	hostRule  *rule      // nil without one
	together  []*service // itself included
	apart     []*service
	apartRule *rule // one of those that fill apart
}

// addToHA makes a service of a guest that HA has.
func (c *Cluster) addToHA(g *proxmox.Guest, h *host) {
	if g.HARequested == "ignored" || g.HARequested == "" && g.HAState == "" {
		return
	}
	s := &service{guest: g, sid: g.SID(), home: h, state: stateOf(g), need: demandOf(g), failback: !g.NoFailback}
	if s.state != stopped {
		h.managed.add(s.need, h, 1)
	}
	if g.HAGroup != "" && c.pve.HARules != nil {
		s.failback = !c.pve.HARules.Groups[g.HAGroup].NoFailback
	}
	c.services = append(c.services, s)
	c.byVMID[g.VMID] = s
}

// unmanagedLoad sums the running guests of a host that HA does not have.
func (c *Cluster) unmanagedLoad(h *host) load {
	var sum load
	for _, g := range h.guests {
		if g.State == proxmox.Running && c.byVMID[g.VMID] == nil {
			sum.add(demandOf(g), h, 1)
		}
	}
	return sum
}

func (c *Cluster) orderServices() {
	slices.SortFunc(c.services, func(a, b *service) int { return cmp.Compare(a.sid, b.sid) })
	for i, s := range c.services {
		s.index = i
	}
	if c.pve.HARules != nil && len(c.services) > 0 {
		c.applyRules()
	}
}

// stateOf returns the state that a service is in, or is about to reach.
func stateOf(g *proxmox.Guest) state {
	switch {
	case g.HAState == "error" || g.HAState == "freeze":
		return held
	case g.HAManaged():
		return started
	}
	return stopped
}

// managed reports whether HA should keep the guest running on some host.
func (c *Cluster) managed(g *proxmox.Guest) bool { return g.HAManaged() && len(c.hosts) > 1 }

// priority returns how much the service prefers a host, and whether it may run there.
func (s *service) priority(h *host) (int, bool) {
	if s.hostRule == nil {
		return 0, true
	}
	if priority, listed := s.hostRule.Hosts[h.Name]; listed {
		return priority, true
	}
	return -1, !s.hostRule.Strict
}

// checkService returns what keeps HA from handling a guest at all.
func (c *Cluster) checkService(g *proxmox.Guest) *Obstacle {
	switch {
	case c.Armed() == maybe.No:
		return &Obstacle{Code: Disarmed}
	case g.HAState == "error":
		return &Obstacle{Code: InErrorState}
	case g.HAState == "freeze", c.pve.HAAgentStopped(c.byName[g.Host].Host):
		return &Obstacle{Code: Frozen}
	}
	return nil
}
