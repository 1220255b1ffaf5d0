// Package placement ties each Kubernetes node to the guest that it runs in, and
// so to a host. It is a pure function of snapshots.
package placement

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Placement is how the layers of the stack stand on each other.
type Placement struct {
	// Hosts are those of every Proxmox source that is up, in the snapshots' order.
	Hosts []Host
	// Clusters are the Kubernetes sources whose nodes are known. There are none
	// without a Proxmox source.
	Clusters []Cluster
}

// Host is a host and its source.
type Host struct {
	*proxmox.Host
	Source *proxmox.Snapshot
}

// Cluster is a Kubernetes cluster laid over the hosts.
type Cluster struct {
	Source *kube.Snapshot
	Nodes  []Node // in the order of Source.Nodes
	// Incomplete is true while a lookup that is pending or has failed could put a
	// node on a host that is up. What each host holds is then not known.
	Incomplete bool

	guestsDown []bool // by node
}

// Node is a node and where it runs, or why that is not known.
type Node struct {
	*kube.Node
	Method      Method         // empty if unmatched
	Unmatched   Reason         // empty if matched
	Host        *Host          // nil if unmatched
	Guest       *proxmox.Guest // nil if unmatched, and if the node is the host itself
	SharesGuest bool           // with another node

	guestOffers float64 // the memory that all the nodes in its guest offer
}

// Override ties a node to a guest or a host by hand.
type Override struct {
	KubeCluster, Node string
	PVECluster        string // empty if there is only one
	VMID              int    // 0 if the node is a host
	PVEHost           string
}

// Place joins the snapshots.
func Place(pves []*proxmox.Snapshot, kubes []*kube.Snapshot, overrides []Override) *Placement {
	p := &Placement{Hosts: hostsOf(pves)}
	for _, source := range kubes {
		if !source.Known.Nodes || len(pves) == 0 {
			continue
		}
		nodes := make([]Node, len(source.Nodes))
		for i := range nodes {
			nodes[i].Node = &source.Nodes[i]
		}
		p.Clusters = append(p.Clusters, Cluster{Source: source, Nodes: nodes})
	}
	if len(p.Clusters) > 0 {
		p.join(pves, overrides)
	}
	p.noteGuestsDown()
	return p
}

func hostsOf(pves []*proxmox.Snapshot) []Host {
	var hosts []Host
	for _, source := range pves {
		if source.Cluster == nil {
			continue
		}
		for i := range source.Cluster.Hosts {
			hosts = append(hosts, Host{Host: &source.Cluster.Hosts[i], Source: source})
		}
	}
	return hosts
}

// ByNode returns each node's placement. It is empty for a nil Placement.
func (p *Placement) ByNode() map[*kube.Node]*Node {
	if p == nil {
		return nil
	}
	placed := map[*kube.Node]*Node{}
	for _, c := range p.Clusters {
		for i := range c.Nodes {
			placed[c.Nodes[i].Node] = &c.Nodes[i]
		}
	}
	return placed
}
