package outage

import (
	"cmp"
	"slices"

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
func (k *KubeOutcome) nodeIndexes() []int {
	indexes := make([]int, len(k.Nodes))
	for i, n := range k.Nodes {
		indexes[i], _ = slices.BinarySearchFunc(k.Cluster.Nodes, n.Name, func(n placement.Node, name string) int { return cmp.Compare(n.Name, name) })
	}
	slices.Sort(indexes)
	return indexes
}

func (c *cluster) simulateDrain(k *KubeOutcome) {
	if k.Pods > 0 {
		simulator := c.work.simulator()
		k.simulated = simulator.Simulate(pods.Drain, k.nodeIndexes())
		k.Budgets = simulator.BudgetLosses(k.nodeIndexes())
	}
}

func (c *cluster) simulateLoss(k *KubeOutcome, earlier *Outcome) {
	if k.Pods == 0 {
		return
	}
	if c.harmsOnly {
		k.Budgets = c.work.simulator().BudgetLosses(k.nodeIndexes())
		return
	}
	if earlier != nil {
		if i := slices.IndexFunc(earlier.Kubernetes, k.hasSameInputs); i >= 0 {
			k.PodFates = earlier.Kubernetes[i].PodFates
			return
		}
	}
	c.simulateDrain(k)
	k.Lost = c.work.simulator().Simulate(pods.Loss, k.nodeIndexes())
	if k.ControlPlane.Survives != maybe.No {
		return
	}
	stays := &pods.Forecast{Fate: pods.Stays} // nothing is left to replace a pod
	for i, r := range k.Lost {
		if r.Fate != pods.Gone {
			k.Lost[i].Forecast = stays
		}
	}
}

// hasSameInputs reports whether the simulation would get the very records that it got for another outcome.
func (k *KubeOutcome) hasSameInputs(other *KubeOutcome) bool {
	return k.index == other.index && k.ControlPlane.Survives == other.ControlPlane.Survives &&
		slices.EqualFunc(k.Nodes, other.Nodes, func(a, b *placement.Node) bool { return a.NodeRecord == b.NodeRecord })
}

// Evicted returns the fates in a drain, but for those of game servers that are taken off the nodes before it.
func (k *KubeOutcome) Evicted() []pods.Result {
	evicted := k.Drained
	for _, games := range k.Games {
		if games.Present && games.System.RemovesPods {
			evicted = slices.DeleteFunc(slices.Clone(evicted), func(r pods.Result) bool { return r.Pod.Game == games.System.ID })
		}
	}
	return evicted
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
