package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func (m *Model) guestModel(source *proxmox.Snapshot) *guests.Cluster {
	if m.guestModels[source] == nil {
		m.guestModels[source] = guests.NewCluster(source.Cluster)
	}
	return m.guestModels[source]
}

// simulateLoss gives the guests their fates, and adds the causes that follow from those.
func (p *ProxmoxOutcome) simulateLoss(o *Outcome) {
	losesQuorum := p.QuorumSurvives == maybe.No && !p.Source.Cluster.Standalone
	p.Guests = p.model.guestModel(p.Source).Loss(p.hostNames(), losesQuorum)
	p.addGuestCauses(o)
}

// addGuestCauses adds what a loss and maintenance have in common. It leaves out
// what a cause that is there already explains.
func (p *ProxmoxOutcome) addGuestCauses(o *Outcome) {
	for i := range p.Guests.Results {
		r := &p.Guests.Results[i]
		c := Cause{Proxmox: p, Host: p.hostOf(r.Guest), Fate: r}
		switch {
		case c.Host.State != proxmox.Online:
			continue
		case r.Fate == guests.Stuck && r.Reason != guests.Quorum && len(p.Source.Cluster.Hosts) > 1:
			c.Kind = GuestStuck
		case r.Fate == guests.Unknown && (o.Mode == Maintenance || r.HA && r.Guest.HoldsMemory() == maybe.Yes):
			c.Kind = GuestFateUnknown
		default:
			continue
		}
		o.add(c)
	}
	if p.HAHeadroom.Value >= 0 {
		for i := range p.Guests.Overfilled {
			o.add(Cause{Kind: HostOverfilled, Proxmox: p, Overfill: &p.Guests.Overfilled[i]})
		}
	}
	for _, what := range p.Guests.NotChecked {
		o.addGap(Cause{What: what, OfGuests: true})
	}
}

func (p *ProxmoxOutcome) hostOf(g *proxmox.Guest) *placement.Host {
	return p.Hosts[slices.IndexFunc(p.Hosts, func(h *placement.Host) bool { return h.Name == g.Host })]
}

// PlainReboot returns what a reboot outside maintenance does to HA's guests.
func (p *ProxmoxOutcome) PlainReboot() guests.Reboot {
	return p.model.guestModel(p.Source).PlainReboot()
}

// IfEmptied returns the fate that a guest which holds memory would have if its
// host were emptied first, so that advice suggests no move that would fail.
func (p *ProxmoxOutcome) IfEmptied(g *proxmox.Guest) *guests.Result {
	h := p.hostOf(g)
	if p.emptied == nil {
		p.emptied = map[*placement.Host]map[*proxmox.Guest]*guests.Result{}
	}
	if p.emptied[h] == nil {
		p.emptied[h] = map[*proxmox.Guest]*guests.Result{}
		for _, r := range p.model.empty(h, true).Results {
			p.emptied[h][r.Guest] = &r
		}
	}
	return p.emptied[h][g]
}

// empty moves a host's guests, and keeps the members of each control plane apart.
func (m *Model) empty(h *placement.Host, copyDisks bool) *guests.Outcome {
	options := guests.Options{CopyDisks: copyDisks}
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
	return m.guestModel(h.Source).Maintenance(h.Name, options)
}
