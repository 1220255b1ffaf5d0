package guests

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Route is a migration as it would be once other guests have made way for it.
type Route struct {
	Result
	CopiedBytes float64  // of the local disks that are copied in full
	NotChecked  []string // what could still make it fail
}

// Route is CanMove, but passes over a lack of memory on the target, and a guest there that HA keeps this one apart from.
func (c *Cluster) Route(g *proxmox.Guest, target string, options Options) Route {
	r := c.CanMove(g, target, options)
	if !r.Moves() && r.Obstacle.Code != LacksMemory && r.Obstacle.Code != PartnerOnTarget {
		return Route{Result: r}
	}
	m := c.tryByHand(g, c.byName[target], options.CopyDisks)
	m.ha = r.HA
	route := Route{Result: m.result(), NotChecked: m.notChecked}
	for _, v := range m.copied {
		route.CopiedBytes += v.Size.Value()
	}
	return route
}

// Partners returns the running guests that HA keeps with a guest, and those that it keeps apart from it.
func (c *Cluster) Partners(g *proxmox.Guest) (together, apart []*proxmox.Guest) {
	s := c.byVMID[g.VMID]
	if s == nil || c.pve.HA == nil || c.pve.HA.Disarmed == "ignore" {
		return nil, nil
	}
	running := func(services []*service) []*proxmox.Guest {
		var found []*proxmox.Guest
		for _, other := range services {
			if other != s && other.state == started {
				found = append(found, other.guest)
			}
		}
		return found
	}
	return running(s.together), running(s.apart)
}

// ConflictingRules returns the rules that HA ignores. Proxmox refuses a new rule that would add to them.
func (c *Cluster) ConflictingRules() []RuleName {
	if c.pve.HARules == nil {
		return nil
	}
	onHosts, together, apart := c.readRules()
	dropConflicts(onHosts, together, apart, len(c.hosts))
	var names []RuleName
	for _, r := range slices.Concat(onHosts, together, apart) {
		if r.dropped {
			names = append(names, r.name)
		}
	}
	return names
}
