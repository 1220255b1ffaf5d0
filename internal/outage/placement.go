package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// placementAssessor says whether a node that is tied to no guest could stand on a host that goes.
func placementAssessor() assessor {
	return assessor{
		// The configs have the UUIDs that nodes are matched by.
		needs:      []need{{part: proxmox.PartConfig, gap: GapConfigs, inProxmox: always[ProxmoxOutcome]}},
		kubernetes: assessPlacement,
	}
}

func assessPlacement(a *assessment, k *KubeOutcome) {
	var bareMetal []*placement.Node
	var vacant []*proxmox.Guest
	if len(k.Unmatched) > 0 {
		vacant = a.guestsWithoutNodes()
	}
	for _, n := range k.Unmatched {
		switch {
		case n.HostUnknown():
			a.add(NodeHostUnknown{Kube: k, Node: n})
		case !couldRunIn(n, vacant):
			bareMetal = append(bareMetal, n)
		case k.restsOn(n):
			a.add(NodeMayRunHere{Kube: k, Node: n})
		}
	}
	if len(bareMetal) > 0 {
		a.add(BareMetal{Kube: k, Nodes: bareMetal})
	}
}

// guestsWithoutNodes returns the guests of the hosts that go which may run, and which no node is tied to.
func (a *assessment) guestsWithoutNodes() []*proxmox.Guest {
	taken := map[*proxmox.Guest]bool{}
	for _, cluster := range a.snapshot.Placement.Clusters {
		for i := range cluster.Nodes {
			taken[cluster.Nodes[i].Guest] = true
		}
	}
	var vacant []*proxmox.Guest
	for _, p := range a.Proxmox {
		vacant = append(vacant, p.Residents...)
	}
	return slices.DeleteFunc(vacant, func(g *proxmox.Guest) bool { return taken[g] || g.HoldsMemory() == maybe.No })
}

// couldRunIn reports whether no evidence rules out that a node which matches nothing runs in one of the guests, or on their host.
func couldRunIn(n *placement.Node, guests []*proxmox.Guest) bool {
	if n.HasProxmoxKernel() {
		return true
	}
	hasUUID := n.System.SystemUUID != ""
	return slices.ContainsFunc(guests, func(g *proxmox.Guest) bool {
		if g.Kind == proxmox.LXC {
			return !hasUUID && n.System.KernelVersion == "" // a container has its host's kernel
		}
		return !hasUUID || g.Config == nil // a VM whose UUID is known would have matched
	})
}

// restsOn reports whether the answer could be worse if an unmatched node went too.
func (k *KubeOutcome) restsOn(n *placement.Node) bool {
	plane := &k.ControlPlane
	votes := slices.Contains(plane.Members, n) || slices.Contains(plane.APIServers, n)
	return n.Ready() && (votes && plane.RestsOnBareMetal || !n.Drained())
}

func (k *KubeOutcome) nodeSubject(n *placement.Node) stack.Subject {
	return stack.Subject{KubeCluster: k.Cluster.Source.Name, Node: n.Name}
}

// NodeHostUnknown is a node that could be on any host, since its match is ambiguous or must wait.
type NodeHostUnknown struct {
	gap
	Kube *KubeOutcome
	Node *placement.Node
}

// Key implements Cause.
func (c NodeHostUnknown) Key() Key {
	return gapKey(LossUnknown, c.Kube.nodeSubject(c.Node), GapPlacement)
}

// NodeMayRunHere is a node that matches nothing, could run on a host that goes, and that the answer rests on.
type NodeMayRunHere struct {
	gap
	Kube *KubeOutcome
	Node *placement.Node
}

// Key implements Cause.
func (c NodeMayRunHere) Key() Key {
	return gapKey(NotChecked, c.Kube.nodeSubject(c.Node), GapPlacement)
}

// BareMetal are the nodes that match nothing, and cannot run on a host that goes.
type BareMetal struct {
	note
	Kube  *KubeOutcome
	Nodes []*placement.Node
}

// Key implements Cause.
func (c BareMetal) Key() Key { return Key{"assumed_bare_metal", c.Kube.clusterSubject()} }
