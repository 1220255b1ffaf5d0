package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// maintain gives the facts of a reboot for which the host's guests are moved, and the nodes
// of those that cannot move live are drained. Backups and players are waited for.
func (m *Model) maintain(s Scenario) *Outcome {
	o := &Outcome{Mode: Maintenance}
	h := s.Hosts[0].Host
	if h == nil {
		return o
	}
	hosts := []*placement.Host{h}
	p := m.newProxmoxOutcome(hosts)
	p.Guests = m.emptyOrStop(h, s)
	o.Proxmox = append(o.Proxmox, p)

	// A guest that is stuck or in doubt blocks the round by itself. What its node would cost is no second blocker.
	leaving := map[*proxmox.Guest]bool{}
	for _, r := range p.Guests.Results {
		leaving[r.Guest] = r.Fate != guests.Stops && r.Fate != guests.Restarts
	}
	p.Chain = m.storage().Follow(hosts, leaving)
	for _, c := range m.clusters {
		k := c.newOutcome(hosts, goesWith(hosts, leaving))
		k.Chain = p.Chain
		c.simulateDrain(k)
		k.followOperators(Maintenance)
		o.Kubernetes = append(o.Kubernetes, k)
	}
	return o
}

// Empty returns what becomes of a host's guests if each is moved. It keeps the members of each control plane apart.
func (m *Model) Empty(h *placement.Host, options guests.Options) *guests.Outcome {
	for _, c := range m.clusters {
		for _, role := range [][]*placement.Node{c.plane.Members, c.plane.APIServers} {
			var vmids []int
			for _, n := range role {
				if n.Guest != nil && n.Host.Source == h.Source {
					vmids = append(vmids, n.Guest.VMID)
				}
			}
			options.Apart = append(options.Apart, vmids)
		}
	}
	return m.Guests(h.Source).Maintenance(h.Name, options)
}

// emptyOrStop empties a host, and shuts down the guests that would block that where it may: a node's
// guest, since a drain takes its work away first, and a guest whose blocker the user has accepted.
func (m *Model) emptyOrStop(h *placement.Host, s Scenario) *guests.Outcome {
	holdsNode := map[*proxmox.Guest]bool{}
	for _, c := range m.clusters {
		for _, n := range c.byHost[h] {
			holdsNode[n.Guest] = true
		}
	}
	options := guests.Options{CopyDisks: s.CopyDisks, Stop: map[int]*guests.Obstacle{}}
	// Each guest that stops changes where HA sends the rest.
	for {
		outcome := m.Empty(h, options)
		stopped := len(options.Stop)
		for i := range outcome.Results {
			if r := &outcome.Results[i]; mayStop(GuestFate{Host: h, Result: r}, holdsNode[r.Guest], s.Terms) {
				options.Stop[r.Guest.VMID] = r.Obstacle
			}
		}
		overfillAccepted := s.Terms.Accepts(RoundOverfillsHost{Proxmox: &ProxmoxOutcome{Hosts: []*placement.Host{h}}}.Key())
		if len(options.Stop) == stopped && !overfillAccepted {
			relieve(outcome.Overfilled, holdsNode, options.Stop)
		}
		if len(options.Stop) == stopped {
			return outcome
		}
	}
}

// mayStop reports whether a guest that blocks a round is to be shut down instead.
func mayStop(fate GuestFate, holdsNode bool, terms Terms) bool {
	switch fate.Fate {
	case guests.Stuck:
		// What is wrong with HA or the cluster itself needs mending, and no workaround.
		tiedToHost := !slices.Contains([]guests.Reason{guests.NotHA, guests.HADisarmed, guests.Lock, guests.Memory}, fate.Reason)
		return holdsNode && tiedToHost || fate.Reason == guests.Quorum || terms.Accepts(GuestStuck{GuestFate: fate}.Key())
	case guests.Unknown:
		return terms.Accepts(GuestFateUnknown{GuestFate: fate}.Key())
	}
	return false
}

// relieve stops guests that hold nodes until each host has room for the rest.
func relieve(overfilled []guests.Overfill, holdsNode map[*proxmox.Guest]bool, stop map[int]*guests.Obstacle) {
	for _, over := range overfilled {
		for _, g := range over.Guests {
			if size := g.Stats.MemoryTotal.Value(); over.Short > 0 && holdsNode[g] {
				stop[g.VMID] = &guests.Obstacle{Code: guests.LacksMemory, Host: over.Host.Name, Need: size, Have: max(size-over.Short, 0)}
				over.Short -= size
			}
		}
	}
}
