package outage

import (
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// cluster is the index of one Kubernetes cluster.
type cluster struct {
	*placement.Cluster
	model     *Model
	plane     *ControlPlane
	byHost    map[*placement.Host][]*placement.Node
	bareMetal []*placement.Node
	unplaced  []*placement.Node // those that could be on any host

	// These are empty unless what each host holds is known, pods included.
	free      kube.Resources
	workloads map[unique.Handle[kube.Workload]]*workloadCount
	games     gameIndex
	pods      *pods.Cluster // nil until the first simulation
}

// KubeOutcome is what a scenario costs one Kubernetes cluster.
type KubeOutcome struct {
	Cluster      *placement.Cluster
	Hosts        []*placement.Host // those that go
	Nodes        []*placement.Node // those that go with them
	ControlPlane ControlPlaneOutcome

	// The rest is empty unless PodsKnown.
	PodsKnown        bool
	Pods             int
	Requests, Limits kube.Resources
	Headroom         kube.Resources // free room elsewhere, less what must move
	TakesPods        bool           // some node that is left does
	Workloads        []Workload     // those that stop; sorted
	Games            []Games        // for each system
	// The fates of the pods, by name, if the nodes are lost and if they are drained.
	Lost, Drained []pods.Result

	index     *cluster
	migrating map[*proxmox.Guest]bool
	drainOf   map[kube.Workload][]pods.Result
}

func (m *Model) newCluster(placed *placement.Cluster) *cluster {
	c := &cluster{Cluster: placed, model: m, plane: NewControlPlane(placed), byHost: map[*placement.Host][]*placement.Node{}}
	for i := range c.Nodes {
		switch n := &c.Nodes[i]; {
		case n.Host != nil:
			c.byHost[n.Host] = append(c.byHost[n.Host], n)
		case n.HostUnknown():
			c.unplaced = append(c.unplaced, n)
		default:
			c.bareMetal = append(c.bareMetal, n)
		}
	}
	if c.podsKnown() {
		c.free, c.workloads, c.games = freeRoom(c.Nodes), map[unique.Handle[kube.Workload]]*workloadCount{}, newGameIndex(c.Source)
		for i := range c.Nodes {
			c.countReplicas(c.Nodes[i].Allocation, c.Nodes[i].Up())
		}
		c.countReplicas(c.Source.Unscheduled, false)
	}
	return c
}

func (c *cluster) podsKnown() bool { return !c.Incomplete && c.Source.Known.Pods }

// assess works out what does not depend on how the nodes go. Those in the guests that migrate do not go.
func (c *cluster) assess(o *Outcome, hosts []*placement.Host, migrating map[*proxmox.Guest]bool) *KubeOutcome {
	k := &KubeOutcome{Cluster: c.Cluster, Hosts: hosts, PodsKnown: c.podsKnown(), index: c, migrating: migrating}
	o.Kubernetes = append(o.Kubernetes, k)
	k.ControlPlane = c.plane.without(k.loses)
	for _, h := range hosts {
		k.Nodes = append(k.Nodes, c.byHost[h]...)
	}
	k.Nodes = slices.DeleteFunc(k.Nodes, func(n *placement.Node) bool { return !k.loses(n) })
	if kind, ok := k.ControlPlane.cause(); ok {
		o.add(Cause{Kind: kind, Kube: k})
	}
	for i := range c.unplaced {
		o.add(Cause{Kind: NodeHostUnknown, Kube: k, Nodes: c.unplaced[i : i+1]})
	}
	// Were this a doubt, a cluster with bare metal would never get a yes.
	if len(c.bareMetal) > 0 {
		o.add(Cause{Kind: BareMetal, Kube: k, Nodes: c.bareMetal})
	}
	if k.PodsKnown {
		c.sum(k)
		k.Workloads = c.stoppedWorkloads(k)
	}
	return k
}

func (k *KubeOutcome) estimateLoss(o *Outcome) {
	if !k.PodsKnown {
		return
	}
	for i := range k.Workloads {
		k.addStop(o, &k.Workloads[i])
	}
	k.index.stopGames(o, k)
}

func (k *KubeOutcome) loses(n *placement.Node) bool {
	return slices.Contains(k.Hosts, n.Host) && !k.migrating[n.Guest]
}
