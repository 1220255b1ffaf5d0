package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// ProxmoxOutcome is what a scenario costs one Proxmox cluster.
type ProxmoxOutcome struct {
	Source         *proxmox.Snapshot
	Hosts          []*placement.Host // those that go
	Absent         []string          // the others that are not online
	QuorumSurvives maybe.Bool
	Ceph           ceph.Outcome
	// Free bytes on the usable hosts that are left, less the memory of the guests
	// that stop: those that HA would restart, and all of them.
	HAHeadroom, Headroom maybe.Float
	Guests               *guests.Outcome // nil in an estimate

	model   *Model
	emptied map[*placement.Host]map[*proxmox.Guest]*guests.Result
}

func (p *ProxmoxOutcome) loses(h *proxmox.Host) bool {
	return slices.ContainsFunc(p.Hosts, func(lost *placement.Host) bool { return lost.Host == h })
}

// assessProxmox works out what does not depend on how the hosts go.
func (m *Model) assessProxmox(o *Outcome, hosts []*placement.Host) *ProxmoxOutcome {
	p := &ProxmoxOutcome{Source: hosts[0].Source, Hosts: hosts, model: m}
	o.Proxmox = append(o.Proxmox, p)
	c := p.Source.Cluster
	p.QuorumSurvives = quorumSurvives(c, p.loses)
	for i := range c.Hosts {
		if h := &c.Hosts[i]; !p.loses(h) && h.State != proxmox.Online {
			p.Absent = append(p.Absent, h.Name)
		}
	}
	p.checkQuorum(o)
	p.checkCeph(o)
	if len(p.Absent) > 0 {
		o.add(Cause{Kind: OtherHostsDown, Proxmox: p})
	}
	for _, h := range hosts {
		if h.State != proxmox.Online {
			o.add(Cause{Kind: HostNotOnline, Proxmox: p, Host: h})
		}
	}
	return p
}

// estimateLoss sets the memory of the guests that stop against what is free elsewhere.
func (p *ProxmoxOutcome) estimateLoss(o *Outcome) {
	c := p.Source.Cluster
	free, cache := maybe.Of(0).If(c.Quorate && c.HA != nil), 0.0
	for i := range c.Hosts {
		switch h := &c.Hosts[i]; {
		case p.loses(h):
			free = free.If(h.Stats.MemoryTotal.Known)
		case h.Usable():
			free = free.Add(h.FreeMemory())
			cache += h.ReclaimableCache().Value
		}
	}
	p.HAHeadroom, p.Headroom = free, free

	managed := false
	for _, h := range p.Hosts {
		managed = p.stopGuests(o, h, p.model.guests[h.Host]) || managed
	}
	switch {
	case p.HAHeadroom.Value < 0 && !c.Standalone:
		o.add(Cause{Kind: NoRoomForGuests, Proxmox: p})
	case managed && !p.HAHeadroom.Known:
		o.add(Cause{Kind: GuestRoomUnknown, Proxmox: p})
	case managed && p.HAHeadroom.Value < cache:
		o.add(Cause{Kind: CacheGivesWay, Proxmox: p})
	}
}

func (p *ProxmoxOutcome) checkQuorum(o *Outcome) {
	c := p.Source.Cluster
	if QDeviceDown(c) {
		o.add(Cause{Kind: QDeviceDisconnected, Proxmox: p})
	}
	if !c.Quorate {
		o.add(Cause{Kind: NoQuorum, Proxmox: p})
		return
	}
	// A lone host has no peer that needs its vote, and one that is off gives none.
	votes := slices.ContainsFunc(p.Hosts, func(h *placement.Host) bool { return h.State == proxmox.Online })
	if c.Standalone || len(c.Hosts) == 1 || !votes {
		return
	}
	switch p.QuorumSurvives {
	case maybe.No:
		o.add(Cause{Kind: QuorumStops, Proxmox: p})
	case maybe.Unknown:
		o.add(Cause{Kind: QuorumUnknown, Proxmox: p})
	}
}

func (p *ProxmoxOutcome) hostNames() []string {
	names := make([]string, len(p.Hosts))
	for i, h := range p.Hosts {
		names[i] = h.Name
	}
	return names
}

func (p *ProxmoxOutcome) checkCeph(o *Outcome) {
	p.Ceph = ceph.Assess(p.Source.Cluster, p.hostNames())
	unread := p.Ceph.Presence == ceph.Unread
	if unread {
		o.notChecked(GapCeph)
	}
	switch {
	case p.Ceph.Survives == maybe.No:
		o.add(Cause{Kind: CephStops, Proxmox: p})
	// With a host down already, the next one is what stops a Ceph.
	case unread && len(p.Absent) > 0, p.Ceph.Presence == ceph.Read && p.Ceph.Survives == maybe.Unknown:
		o.add(Cause{Kind: CephUnknown, Proxmox: p})
	}
}

// stopGuests takes a host's guests into account, and reports whether HA needs
// room for some that are known.
func (p *ProxmoxOutcome) stopGuests(o *Outcome, h *placement.Host, all []*proxmox.Guest) bool {
	var stopping, managed, unknown []*proxmox.Guest
	add := func(kind Kind, some ...*proxmox.Guest) {
		if len(some) > 0 {
			o.add(Cause{Kind: kind, Proxmox: p, Host: h, Guests: some})
		}
	}
	for _, g := range all {
		if InTask(g) {
			add(TaskInterrupted, g)
		}
		if g.HoldsMemory() == maybe.No {
			continue
		}
		// A guest in an unknown state has no capacity, and makes the sums unknown.
		p.Headroom = p.Headroom.Sub(g.Stats.MemoryTotal)
		if g.HAManaged() {
			p.HAHeadroom = p.HAHeadroom.Sub(g.Stats.MemoryTotal)
		}
		switch {
		case g.HoldsMemory() == maybe.Unknown:
			unknown = append(unknown, g)
		case g.HAManaged() && !h.Source.Cluster.Standalone:
			managed = append(managed, g)
		default:
			stopping = append(stopping, g)
		}
	}
	if h.State != proxmox.Online {
		return false
	}
	add(GuestsUnknown, unknown...)
	add(GuestsStop, stopping...)
	add(HAGuestsStop, managed...)
	return len(managed) > 0 && len(unknown) == 0
}

// InTask reports whether a task holds the guest's lock. A hibernated VM keeps its lock, and has nothing under way.
func InTask(g *proxmox.Guest) bool { return g.Lock != "" && g.Lock != "suspended" }
