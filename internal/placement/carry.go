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
	for _, cluster := range p.Clusters {
		cluster.Source = kubes[slices.IndexFunc(kubes, func(k *kube.Snapshot) bool { return k.Name == cluster.Source.Name })]
		cluster.Nodes = slices.Clone(cluster.Nodes)
		for i := range cluster.Nodes {
			n := &cluster.Nodes[i]
			n.Node = &cluster.Source.Nodes[i]
			if n.Host != nil {
				carried.retie(n, pves)
			}
		}
		carried.Clusters = append(carried.Clusters, cluster)
	}
	return carried
}

func (p *Placement) retie(n *Node, pves []*proxmox.Snapshot) {
	source := pves[slices.IndexFunc(pves, func(s *proxmox.Snapshot) bool { return s.Name == n.Host.Source.Name })]
	host := n.Host.Name
	if n.Guest != nil {
		host = ""
		n.Guest = source.Cluster.Guest(n.Guest.VMID)
	}
	if n.Guest != nil {
		host = n.Guest.Host
	}
	n.Host = p.Host(source.Name, host)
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

// DiffersOnlyInHosts reports whether the other cluster has the very same records, and the same nodes are up.
func (c *Cluster) DiffersOnlyInHosts(other *Cluster) bool {
	return c.Source.HasSameRecords(other.Source) &&
		slices.EqualFunc(c.Nodes, other.Nodes, func(a, b Node) bool { return a.GuestDown() == b.GuestDown() })
}
