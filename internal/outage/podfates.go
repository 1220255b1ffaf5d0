package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

// simulator returns the cluster's simulator, and the nodes that go as it numbers them.
func (k *KubeOutcome) simulator() (*pods.Cluster, []int) {
	c := k.index
	if c.pods == nil {
		c.pods = pods.NewCluster(c.Source, func(i int) bool { return c.Nodes[i].Up() })
	}
	var nodes []int
	for i := range c.Nodes {
		if k.loses(&c.Nodes[i]) {
			nodes = append(nodes, i)
		}
	}
	return c.pods, nodes
}

// simulateLoss gives the pods their fates, and adds the causes that follow from those.
func (k *KubeOutcome) simulateLoss(o *Outcome) {
	if !k.PodsKnown {
		return
	}
	simulator, nodes := k.simulator()
	k.Lost, k.Drained = simulator.Simulate(pods.Loss, nodes), simulator.Simulate(pods.Drain, nodes)
	if k.ControlPlane.Survives == maybe.No {
		for i, r := range k.Lost {
			if r.Fate != pods.Gone {
				k.Lost[i] = pods.Result{Pod: r.Pod, Fate: pods.Stays} // nothing is left to replace it
			}
		}
	}
	for _, budget := range simulator.BudgetLosses(nodes) {
		if budget.Broken() && !k.isGameBudget(budget.Budget) {
			o.add(Cause{Kind: BudgetBroken, Kube: k, Budget: &budget})
		}
		if budget.Stale || budget.Failed {
			o.notChecked(string(pods.GapBudgets))
		}
	}
	if k.Cluster.Source.Scheduling.Budgets == nil && slices.ContainsFunc(k.Lost, func(r pods.Result) bool { return r.Pod.Ready && !r.Pod.Pinned() }) {
		o.notChecked(string(pods.GapBudgets))
	}
	k.addPodCauses(o, k.Lost)
	k.addRefusals(o, DrainRefused, k.Evicted())
	k.addPinnedVolumes(o)
}

// addPodCauses adds what a loss and a drain have in common.
func (k *KubeOutcome) addPodCauses(o *Outcome, fates []pods.Result) {
	var roomless []pods.Result
	for i, r := range fates {
		if r.Gap != "" {
			o.notChecked(string(r.Gap))
		}
		if r.Fate == pods.Gone {
			o.add(Cause{Kind: BarePodStops, Kube: k, Pods: fates[i : i+1]})
		}
		if r.Reason == pods.Resources {
			roomless = append(roomless, r)
		}
	}
	if len(roomless) > 0 {
		o.add(Cause{Kind: NoRoomForPods, Kube: k, Pods: roomless})
	}
	if waiting := k.index.waiting(); len(waiting) > 0 {
		o.add(Cause{Kind: PodsWaiting, Kube: k, Pods: waiting})
	}
}

// waiting returns the pods that have no node.
func (c *cluster) waiting() []pods.Result {
	var waiting []pods.Result
	for _, pod := range c.Source.Unscheduled.Pods {
		if !pod.Terminating && !pod.Pinned() {
			waiting = append(waiting, pods.Result{Pod: pod})
		}
	}
	slices.SortFunc(waiting, func(a, b pods.Result) int { return a.Pod.Key().Compare(b.Pod.Key()) })
	return waiting
}

// addRefusals adds a cause for each budget that refuses an eviction.
func (k *KubeOutcome) addRefusals(o *Outcome, kind Kind, fates []pods.Result) {
	refusing := func(r pods.Result) (*kube.Budget, bool) {
		if r.Reason != pods.Budget {
			return nil, false
		}
		return r.Budgets[0], true
	}
	for _, refused := range groupPods(fates, refusing) {
		o.add(Cause{Kind: kind, Kube: k, Pods: refused, Budget: &pods.BudgetLoss{Budget: refused[0].Budgets[0]}})
	}
}

// addPinnedVolumes adds a cause for each workload with pods that their volumes keep from moving.
func (k *KubeOutcome) addPinnedVolumes(o *Outcome) {
	pinned := func(r pods.Result) (kube.Workload, bool) {
		return Owner(r.Pod), r.Pinned && !k.index.hasOnePod(r.Pod.Workload) // an only pod has a cause of its own
	}
	for _, held := range groupPods(k.Drained, pinned) {
		o.add(Cause{Kind: VolumePinned, Kube: k, Pods: held})
	}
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

// DrainOf returns the fates in a drain of a workload's pods.
func (k *KubeOutcome) DrainOf(w kube.Workload) []pods.Result {
	if k.drainOf == nil {
		k.drainOf = map[kube.Workload][]pods.Result{}
		for _, r := range k.Drained {
			k.drainOf[Owner(r.Pod)] = append(k.drainOf[Owner(r.Pod)], r)
		}
	}
	return k.drainOf[w]
}

// Refuses reports whether the budget would refuse an eviction in a drain.
func (k *KubeOutcome) Refuses(b *kube.Budget) bool {
	return slices.ContainsFunc(k.Drained, func(r pods.Result) bool { return r.Reason == pods.Budget && slices.Contains(r.Budgets, b) })
}
