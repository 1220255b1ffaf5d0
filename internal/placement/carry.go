package placement

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// On carries the placement over to changed copies of its snapshots, which have the same sources and nodes.
// Each node stays tied to its guest, wherever that is now. One whose guest or host is gone is NotFound.
func (p *Placement) On(pves []*proxmox.Snapshot, kubes []*kube.Snapshot) *Placement {
	carried := &Placement{Hosts: hostsOf(pves)}
	sameHost := map[*Host]*Host{}
	for i := range p.Hosts {
		sameHost[&p.Hosts[i]] = carried.Host(p.Hosts[i].Source.Name, p.Hosts[i].Name)
	}
	for _, cluster := range p.Clusters {
		cluster.Source = kubes[slices.IndexFunc(kubes, func(k *kube.Snapshot) bool { return k.Name == cluster.Source.Name })]
		cluster.Nodes = slices.Clone(cluster.Nodes)
		for i := range cluster.Nodes {
			n := &cluster.Nodes[i]
			n.Node = &cluster.Source.Nodes[i]
			if n.Host != nil {
				carried.retie(n, sameHost[n.Host], pves)
			}
		}
		carried.Clusters = append(carried.Clusters, cluster)
	}
	carried.noteGuestsDown()
	return carried
}

// retie takes the copy of the host that a node was on, which is nil if that has gone.
func (p *Placement) retie(n *Node, host *Host, pves []*proxmox.Snapshot) {
	if n.Guest != nil {
		source := pves[slices.IndexFunc(pves, func(s *proxmox.Snapshot) bool { return s.Name == n.Host.Source.Name })]
		n.Guest = source.Cluster.Guest(n.Guest.VMID)
		switch {
		case n.Guest == nil:
			host = nil
		case n.Guest.Host != n.Host.Name:
			host = p.Host(source.Name, n.Guest.Host)
		}
	}
	n.Host = host
	if n.Host == nil {
		n.Method = ""
		n.Unmatched = NotFound
	}
}

// Host returns the named host, or nil.
func (p *Placement) Host(pveCluster, name string) *Host {
	for i := range p.Hosts {
		if h := &p.Hosts[i]; h.Name == name && h.Source.Name == pveCluster {
			return h
		}
	}
	return nil
}

// noteGuestsDown spares DiffersOnlyInHosts a visit to every guest, each time that it is asked.
func (p *Placement) noteGuestsDown() {
	for i := range p.Clusters {
		c := &p.Clusters[i]
		c.guestsDown = make([]bool, len(c.Nodes))
		for j := range c.Nodes {
			c.guestsDown[j] = c.Nodes[j].GuestDown()
		}
	}
}

// DiffersOnlyInHosts reports whether the other cluster has the very same records, and the same nodes are up.
func (c *Cluster) DiffersOnlyInHosts(other *Cluster) bool {
	return c.guestsDown != nil && slices.Equal(c.guestsDown, other.guestsDown) && c.Source.HasSameRecords(other.Source)
}
