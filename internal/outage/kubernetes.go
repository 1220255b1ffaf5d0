package outage

import (
	"slices"
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
	"github.com/pvestack/pvestack_exporter/internal/operator/cnpg"
	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// cluster is the index of one Kubernetes cluster.
type cluster struct {
	*placement.Cluster
	plane     *ControlPlane
	byHost    map[*placement.Host][]*placement.Node
	unmatched []*placement.Node
	harmsOnly bool // it belongs to a Sketch

	// These may be used only if what each host holds is known, pods included.
	pods  *podIndex
	games func() gameIndex
	work  workspace
}

// KubeOutcome has the facts of a scenario in one Kubernetes cluster.
type KubeOutcome struct {
	Cluster      *placement.Cluster
	Hosts        []*placement.Host // those that go
	Nodes        []*placement.Node // those that go with them
	Unmatched    []*placement.Node // those that are tied to no guest and no host
	ControlPlane ControlPlaneOutcome

	// The rest is empty unless PodsKnown.
	PodsKnown        bool
	Pods             int
	Requests, Limits kube.Resources
	Headroom         kube.Resources // free room elsewhere, less what must move
	TakesPods        bool           // some node that is left does
	Workloads        []Workload     // those that stop; sorted
	Games            []Games        // for each system
	PodFates                        // empty in an estimate

	// These too are empty in an estimate. Chain is there even if the pods are not known.
	Chain     *storage.Chain
	Volumes   *storage.Loss
	Holds     []operator.Hold // why an operator would not let a drain end
	Failovers []cnpg.Failover // empty in maintenance

	draining bool      // it is the outcome of a round
	index    *podIndex // nil unless PodsKnown
}

func newCluster(placed *placement.Cluster, earlier []*cluster) *cluster {
	c := &cluster{Cluster: placed, plane: NewControlPlane(placed), byHost: map[*placement.Host][]*placement.Node{}}
	for i := range c.Nodes {
		if n := &c.Nodes[i]; n.Host != nil {
			c.byHost[n.Host] = append(c.byHost[n.Host], n)
		} else {
			c.unmatched = append(c.unmatched, n)
		}
	}
	if !c.podsKnown() {
		return c
	}
	c.pods = newPodIndex(placed)
	c.work = newWorkspace(c)
	c.games = sync.OnceValue(func() gameIndex { return newGameIndex(placed.Source) })
	for _, other := range earlier {
		if other.podsKnown() && placed.DiffersOnlyInHosts(other.Cluster) {
			c.pods = other.pods
			c.work = other.work
		}
		if other.podsKnown() && placed.Source == other.Source {
			c.games = other.games
		}
	}
	return c
}

func (c *cluster) podsKnown() bool { return !c.Incomplete && c.Source.Known.Pods }

// goesWith is the one rule for which nodes stop with some hosts: all that stand on them, but for those in guests that leave first.
func goesWith(hosts []*placement.Host, leaving map[*proxmox.Guest]bool) func(*placement.Node) bool {
	return func(n *placement.Node) bool { return slices.Contains(hosts, n.Host) && !leaving[n.Guest] }
}

// newOutcome works out what does not depend on how the nodes go.
func (c *cluster) newOutcome(hosts []*placement.Host, goes func(*placement.Node) bool) *KubeOutcome {
	k := &KubeOutcome{Cluster: c.Cluster, Hosts: hosts, Unmatched: c.unmatched, ControlPlane: c.plane.Without(goes), PodsKnown: c.podsKnown()}
	for _, h := range hosts {
		k.Nodes = append(k.Nodes, c.byHost[h]...)
	}
	k.Nodes = slices.DeleteFunc(k.Nodes, func(n *placement.Node) bool { return !goes(n) })
	if k.PodsKnown {
		k.index = c.pods
		c.sum(k, goes)
		k.Workloads = c.pods.workloads().stoppedBy(k.Nodes, c.work.lost())
		k.Games = c.games().on(k.Nodes)
	}
	return k
}

// hasPod reports whether a node that goes has a pod that matches.
func (k *KubeOutcome) hasPod(match func(*kube.Pod) bool) bool {
	return k.PodsKnown && slices.ContainsFunc(k.Nodes, func(n *placement.Node) bool { return slices.ContainsFunc(n.Allocation.Pods, match) })
}

// needPods is the need of every assessor that looks at pods.
func needPods() need {
	mayLoseNodes := func(k *KubeOutcome) bool { return len(k.Nodes)+len(k.Unmatched) > 0 }
	return need{part: kube.PartPods, gap: GapPods, inKubernetes: mayLoseNodes, required: true}
}

// Subject names the Kubernetes cluster, and the host if only one goes.
func (k *KubeOutcome) Subject() stack.Subject {
	subject := HostsSubject(k.Hosts...)
	subject.KubeCluster = k.Cluster.Source.Name
	return subject
}

func (k *KubeOutcome) clusterSubject() stack.Subject {
	return stack.Subject{KubeCluster: k.Cluster.Source.Name}
}

func (k *KubeOutcome) workloadSubject(w kube.Workload) stack.Subject {
	subject := k.Subject()
	subject.Namespace = w.Namespace
	subject.WorkloadKind = w.Kind
	subject.Workload = w.Name
	return subject
}

func (k *KubeOutcome) budgetSubject(b *kube.Budget) stack.Subject {
	subject := k.Subject()
	subject.Namespace = b.Namespace
	subject.Budget = b.Name
	return subject
}

func (k *KubeOutcome) podSubject(pod *kube.Pod) stack.Subject {
	subject := k.Subject()
	subject.Node = pod.Node
	subject.Namespace = pod.Namespace
	subject.Pod = pod.Name
	return subject
}
