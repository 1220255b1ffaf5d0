// Package placement ties each Kubernetes node to the guest that it runs in, and
// works out what losing a host would cost. It is a pure function of snapshots.
package placement

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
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

// Host is a host, and what losing it would cost Proxmox itself.
type Host struct {
	*proxmox.Host
	Source         *proxmox.Snapshot
	QuorumSurvives maybe.Bool
	// Free bytes on the other usable hosts, less the memory of this host's
	// running guests: those that HA would restart, and all of them.
	HAHeadroom, Headroom maybe.Float
}

// Cluster is a Kubernetes cluster laid over the hosts.
type Cluster struct {
	Source *kube.Snapshot
	Nodes  []Node // in the order of Source.Nodes
	// Shares are in the order of Placement.Hosts. There are none while a lookup
	// that is pending or has failed could put a node on a host that is up.
	Shares []Share
}

// Node is a node and where it runs, or why that is not known.
type Node struct {
	*kube.Node
	ControlPlane bool // a member, on whose majority the cluster depends

	Method    Method // empty if unmatched
	Unmatched Reason // empty if matched
	Host      *Host  // nil if unmatched, as is Guest
	Guest     *proxmox.Guest

	open bool // see verdict
}

// Share is what one Kubernetes cluster has on one host, and what losing the
// host would cost it.
type Share struct {
	Host                 *Host
	Nodes                []*Node
	ControlPlaneNodes    int
	ControlPlaneSurvives maybe.Bool

	// The rest is empty unless pods are known.
	Pods        maybe.Float
	Requests    kube.Resources
	Limits      kube.Resources
	Headroom    kube.Resources  // free room elsewhere, less what must move
	Down        []kube.Workload // those whose two or more pods are all here; sorted
	SinglePod   []kube.Workload // those whose only pod is here; sorted
	GameServers label.Tally     // by ops state; nil unless game servers are known too
}

// Override ties a node to a guest by hand.
type Override struct {
	KubeCluster, Node string
	PVECluster        string // empty if there is only one
	VMID              int
}

// Place joins the snapshots.
func Place(pves []*proxmox.Snapshot, kubes []*kube.Snapshot, overrides []Override) *Placement {
	p := &Placement{}
	for _, source := range pves {
		if source.Cluster != nil {
			p.Hosts = append(p.Hosts, hostLosses(source)...)
		}
	}
	for _, source := range kubes {
		if source.Known.Nodes && len(pves) > 0 {
			p.Clusters = append(p.Clusters, Cluster{Source: source, Nodes: newNodes(source)})
		}
	}
	if len(p.Clusters) == 0 {
		return p
	}
	p.join(pves, overrides)
	for i := range p.Clusters {
		p.Clusters[i].share(p.Hosts)
	}
	return p
}

// UnbackedMemory returns the bytes that the node advertises and its guest is
// not guaranteed. The kubelet reads the memory size once, so it never learns of
// ballooning.
func (n *Node) UnbackedMemory() maybe.Float {
	if n.Guest == nil {
		return maybe.Float{}
	}
	unbacked := maybe.Of(n.Capacity.Get(kube.Memory).Value).NonZero().Sub(n.Guest.GuaranteedMemory())
	unbacked.Value = max(unbacked.Value, 0)
	return unbacked
}

// ZoneStale says whether the node's zone label names another host than the one
// that it is on. It is unknown if the label names no host.
func (n *Node) ZoneStale() maybe.Bool {
	if n.Guest == nil || n.Host.Source.Cluster.Host(n.Zone) == nil {
		return maybe.Unknown
	}
	return maybe.Is(n.Zone != n.Host.Name)
}

// ReadyOnStoppedGuest says whether Kubernetes trusts a node whose guest is not running.
func (n *Node) ReadyOnStoppedGuest() maybe.Bool {
	if n.Guest == nil || n.Guest.Running() == maybe.Unknown {
		return maybe.Unknown
	}
	return maybe.Is(n.Ready() && n.Guest.Running() == maybe.No)
}
