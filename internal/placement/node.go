package placement

import (
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// HostUnknown reports whether the node is unmatched and yet could be on a host.
func (n *Node) HostUnknown() bool { return n.Unmatched != "" && n.Unmatched != NotFound }

// GuestDown reports whether the node's guest or host is down or shutting down, which Kubernetes
// takes most of a minute to notice.
func (n *Node) GuestDown() bool {
	return n.Host != nil && !n.Host.Up() || n.Guest != nil && n.Guest.Running() == maybe.No
}

// Up reports whether the node is Ready, and nothing beneath it says otherwise.
func (n *Node) Up() bool { return n.Ready() && !n.GuestDown() }

// Replicas yields the node's pods that belong to a workload, and whether each serves. This is the one
// rule for that: the pod is Ready, and its node is up. The node's pods must be known.
func (n *Node) Replicas(yield func(pod kube.Replica, serves bool) bool) {
	up := n.Up()
	for _, pod := range n.Allocation.Replicas {
		if !yield(pod, up && pod.Ready) {
			return
		}
	}
}

// HasProxmoxKernel reports whether the node is a container, or a Proxmox host itself.
func (n *Node) HasProxmoxKernel() bool { return strings.HasSuffix(n.System.KernelVersion, "-pve") }

// offeredMemory returns the bytes that the node counts on. A VM's kubelet needs
// its reserve too. One that sees more than its own, in a container or beside other
// nodes, can only be told to reserve the excess.
func (n *Node) offeredMemory() float64 {
	if n.Guest.Kind == proxmox.LXC || n.SharesGuest {
		return n.Allocatable.Get(kube.Memory).Value
	}
	return n.Capacity.Get(kube.Memory).Value
}

// UnbackedMemory returns the bytes that the node offers and its guest is not
// guaranteed. The kubelet reads the memory size once, so it never learns of
// ballooning. Nodes in one guest share what it lacks, in proportion.
func (n *Node) UnbackedMemory() maybe.Float {
	if n.Guest == nil {
		return maybe.Float{}
	}
	unbacked := maybe.Of(n.guestOffers).NonZero().Sub(n.Guest.GuaranteedMemory())
	unbacked = maybe.Of(max(unbacked.Value(), 0)).If(unbacked.Known())
	return unbacked.Mul(maybe.Of(n.offeredMemory() / n.guestOffers))
}

// ZoneStale says whether the node's zone label names another host than the one
// that it is on. It is unknown if the label names no host.
func (n *Node) ZoneStale() maybe.Bool {
	if n.Host == nil || n.Host.Source.Cluster.Host(n.Zone) == nil {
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

// Drained reports whether the node is known to have no pod that a drain would evict.
func (n *Node) Drained() bool {
	return n.Allocation != nil && n.Allocation.Movable.Get(kube.Pods).Value == 0
}
