package outage

import (
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// PodFates is what the simulation of the scheduler gives.
type PodFates struct {
	// The fates of the pods, by name, if the nodes are lost and if they are drained. Lost is empty in maintenance.
	Lost, Drained []pods.Result
	Budgets       []pods.BudgetLoss // those that select a pod which goes

	simulated []pods.Result // Drained, before the operators have had their say
}

// nodeIndexes returns the nodes that go, as the simulator numbers them.
func (c *cluster) nodeIndexes(k *KubeOutcome) []int {
	going := make(map[*placement.Node]bool, len(k.Nodes))
	for _, n := range k.Nodes {
		going[n] = true
	}
	var indexes []int
	for i := range c.Nodes {
		if going[&c.Nodes[i]] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (c *cluster) simulateDrain(k *KubeOutcome) {
	if k.Pods > 0 {
		nodes := c.nodeIndexes(k)
		k.simulated = c.simulator().Simulate(pods.Drain, nodes)
		k.Budgets = c.simulator().BudgetLosses(nodes)
	}
}

func (c *cluster) simulateLoss(k *KubeOutcome, earlier *Outcome) {
	if k.Pods == 0 {
		return
	}
	if c.harmsOnly {
		k.Budgets = c.simulator().BudgetLosses(c.nodeIndexes(k))
		return
	}
	if earlier != nil {
		if i := slices.IndexFunc(earlier.Kubernetes, k.hasSameInputs); i >= 0 {
			k.PodFates = earlier.Kubernetes[i].PodFates
			return
		}
	}
	c.simulateDrain(k)
	k.Lost = c.simulator().Simulate(pods.Loss, c.nodeIndexes(k))
	if k.ControlPlane.Survives != maybe.No {
		return
	}
	for i, r := range k.Lost {
		if r.Fate != pods.Gone {
			k.Lost[i] = pods.Result{Pod: r.Pod, Fate: pods.Stays} // nothing is left to replace it
		}
	}
}

// hasSameInputs reports whether the simulation would get the very records that it got for another outcome.
// A record never changes, and a store replaces it with its object, so equal pointers are proof.
func (k *KubeOutcome) hasSameInputs(other *KubeOutcome) bool {
	sameNode := func(a, b *placement.Node) bool {
		return a.NodeRecord == b.NodeRecord && sameAllocation(a.Allocation, b.Allocation) && a.Up() == b.Up()
	}
	if !other.PodsKnown || k.ControlPlane.Survives != other.ControlPlane.Survives || !slices.EqualFunc(k.Nodes, other.Nodes, sameNode) {
		return false
	}
	now, then := k.Cluster, other.Cluster
	return sameAllocation(now.Source.Unscheduled, then.Source.Unscheduled) && sameScheduling(now.Source.Scheduling, then.Source.Scheduling) &&
		slices.EqualFunc(now.Nodes, then.Nodes, func(a, b placement.Node) bool { return sameNode(&a, &b) })
}

// sameAllocation allows for the empty ones, which a store makes anew for each snapshot.
func sameAllocation(a, b *kube.Allocation) bool { return a == b || len(a.Pods)+len(b.Pods) == 0 }

func sameScheduling(a, b kube.Scheduling) bool {
	return sameRecords(a.Budgets, b.Budgets) && sameRecords(a.Claims, b.Claims) && sameRecords(a.Volumes, b.Volumes) &&
		sameRecords(a.CSINodes, b.CSINodes) && sameRecords(a.Namespaces, b.Namespaces)
}

// sameRecords tells a kind that is not known, which is nil, from one that has no objects.
func sameRecords[R any](a, b map[kube.Key]*R) bool {
	return (a == nil) == (b == nil) && maps.Equal(a, b)
}

// Evicted returns the fates in a drain, but for those of game servers that are taken off the nodes before it.
func (k *KubeOutcome) Evicted() []pods.Result {
	removed := map[game.ID]bool{}
	for _, system := range k.Cluster.Source.GameSystems() {
		removed[system.ID] = system.RemovesPods
	}
	return slices.DeleteFunc(slices.Clone(k.Drained), func(r pods.Result) bool { return removed[r.Pod.Game] })
}

// Refuses reports whether the budget would refuse an eviction in a drain.
func (k *KubeOutcome) Refuses(b *kube.Budget) bool {
	return slices.ContainsFunc(k.Drained, func(r pods.Result) bool { return r.Reason == pods.Budget && slices.Contains(r.Budgets, b) })
}

// Owner returns the pod's workload. For a pod of none it has only the namespace.
func Owner(pod *kube.Pod) kube.Workload {
	if !pod.IsReplica() {
		return kube.Workload{Namespace: pod.Namespace}
	}
	return pod.Workload.Value()
}

// groupPods groups the pods that have a key, in the order of the first of each.
func groupPods[K comparable](fates []pods.Result, keyOf func(pods.Result) (K, bool)) [][]pods.Result {
	var groups [][]pods.Result
	index := map[K]int{}
	for _, r := range fates {
		key, ok := keyOf(r)
		if !ok {
			continue
		}
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], r)
	}
	return groups
}
