package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// ProxmoxOutcome has the facts of a scenario in one Proxmox cluster.
type ProxmoxOutcome struct {
	Source         *proxmox.Snapshot
	Hosts          []*placement.Host // those that go
	Residents      []*proxmox.Guest  // all their guests, by host and VMID
	Absent         []string          // the other hosts that are not up
	QuorumSurvives maybe.Bool
	Ceph           ceph.Outcome

	// Free bytes on the usable hosts that are left, less the memory of the guests that stop:
	// those that HA would restart, and all of them. They are unknown in maintenance.
	HAHeadroom, Headroom maybe.Float
	ZFSCache             float64 // the bytes of that free memory which ZFS holds now

	Guests      *guests.Outcome // nil in an estimate
	Chain       *storage.Chain  // what stops with all the hosts that go; nil in an estimate
	PlainReboot guests.Reboot   // what a reboot outside maintenance does to HA's guests
}

// newProxmoxOutcome works out what does not depend on how the hosts go.
func (m *Model) newProxmoxOutcome(hosts []*placement.Host) *ProxmoxOutcome {
	p := &ProxmoxOutcome{Source: hosts[0].Source, Hosts: hosts}
	c := p.Source.Cluster
	for _, h := range hosts {
		p.Residents = append(p.Residents, m.guests()[h.Host]...)
	}
	for i := range c.Hosts {
		if h := &c.Hosts[i]; !p.loses(h) && !h.Up() {
			p.Absent = append(p.Absent, h.Name)
		}
	}
	p.QuorumSurvives = p.quorumSurvives()
	p.Ceph = ceph.Assess(c, p.hostNames())
	return p
}

func (p *ProxmoxOutcome) simulateLoss(simulator *guests.Cluster) {
	losesQuorum := p.QuorumSurvives == maybe.No && !p.Source.Cluster.Standalone
	p.Guests = simulator.Loss(p.hostNames(), losesQuorum)
	p.PlainReboot = simulator.PlainReboot()
}

// sumMemory sets the memory of the guests that stop against what is free elsewhere.
func (p *ProxmoxOutcome) sumMemory() {
	c := p.Source.Cluster
	free := maybe.Of(0).If(c.Quorate && c.HA != nil)
	for i := range c.Hosts {
		switch h := &c.Hosts[i]; {
		case p.loses(h):
			free = free.If(h.Stats.MemoryTotal.Known())
		case h.Usable():
			free = free.Add(h.FreeMemory())
			p.ZFSCache += h.ReclaimableCache().Value()
		}
	}
	p.HAHeadroom = free
	p.Headroom = free
	for _, g := range p.Residents {
		if g.HoldsMemory() == maybe.No {
			continue
		}
		// A guest in an unknown state has no capacity, and makes the sums unknown.
		p.Headroom = p.Headroom.Sub(g.Stats.MemoryTotal)
		if g.HAManaged() {
			p.HAHeadroom = p.HAHeadroom.Sub(g.Stats.MemoryTotal)
		}
	}
}

func (p *ProxmoxOutcome) loses(h *proxmox.Host) bool {
	return slices.ContainsFunc(p.Hosts, func(lost *placement.Host) bool { return lost.Host == h })
}

func (p *ProxmoxOutcome) hostNames() []string {
	names := make([]string, len(p.Hosts))
	for i, h := range p.Hosts {
		names[i] = h.Name
	}
	return names
}

func (p *ProxmoxOutcome) hostOf(g *proxmox.Guest) *placement.Host {
	return p.Hosts[slices.IndexFunc(p.Hosts, func(h *placement.Host) bool { return h.Name == g.Host })]
}

func (p *ProxmoxOutcome) hasPeers() bool { return len(p.Source.Cluster.Hosts) > 1 }

// Subject names the cluster, and the host if only one goes.
func (p *ProxmoxOutcome) Subject() stack.Subject { return HostsSubject(p.Hosts...) }

// HostsSubject names the cluster of the first host, and the host if there is only one.
func HostsSubject(hosts ...*placement.Host) stack.Subject {
	subject := stack.Subject{PVECluster: hosts[0].Source.Name}
	if len(hosts) == 1 {
		subject.PVEHost = hosts[0].Name
	}
	return subject
}

// GuestSubject names a guest and its host.
func GuestSubject(source *proxmox.Snapshot, g *proxmox.Guest) stack.Subject {
	return stack.Subject{PVECluster: source.Name, PVEHost: g.Host, VMID: g.VMID}
}
