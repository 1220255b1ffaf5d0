package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator/longhorn"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

// workloadAssessor says which workloads are left with no pod that serves.
func workloadAssessor() assessor {
	return assessor{needs: []need{needPods()}, kubernetes: assessWorkloads}
}

func assessWorkloads(a *assessment, k *KubeOutcome) {
	if len(k.Workloads) == 0 {
		return
	}
	drained := make(map[kube.Workload][]pods.Result, len(k.Workloads))
	for _, w := range k.Workloads {
		drained[w.Workload] = nil
	}
	for _, r := range k.Drained {
		if fates, stops := drained[Owner(r.Pod)]; stops {
			drained[Owner(r.Pod)] = append(fates, r)
		}
	}
	restarts, hung := k.restartsAfterLoss(), map[string]bool{}
	for _, n := range k.Nodes {
		hung[n.Name] = k.Chain.Hangs(n.Guest)
	}
	for _, w := range k.Workloads {
		stop := WorkloadStop{Kube: k, Workload: w, Drained: drained[w.Workload], Restarts: restarts[w.Workload]}
		stop.Hangs = slices.ContainsFunc(stop.Drained, func(r pods.Result) bool { return hung[r.Pod.Node] })
		if a.Mode == Maintenance {
			a.drainWorkload(stop)
		} else {
			a.stopWorkload(stop)
		}
	}
}

// restartsAfterLoss returns the workloads that have a pod whose replacement is expected to start on another node.
func (k *KubeOutcome) restartsAfterLoss() map[kube.Workload]bool {
	restarts := map[kube.Workload]bool{}
	for _, r := range k.Lost {
		// Longhorn replaces a share manager on a dead node by itself.
		replaced := r.Fate == pods.Unknown && Owner(r.Pod).Kind == longhorn.ShareManagerKind
		if (replaced || r.Fate == pods.Moves || r.Fate == pods.MayMove && r.Reason == "") && !k.Volumes.Strands(r.Pod) {
			restarts[Owner(r.Pod)] = true
		}
	}
	return restarts
}

func (a *assessment) stopWorkload(stop WorkloadStop) {
	if stop.Workload.Pods == 1 {
		a.add(OnlyPodStops{WorkloadStop: stop})
	} else {
		a.add(WorkloadStops{WorkloadStop: stop})
	}
}

// drainWorkload adds the cause for a workload that serves only from the drained nodes.
func (a *assessment) drainWorkload(stop WorkloadStop) {
	some := func(wanted ...pods.Fate) bool {
		return slices.ContainsFunc(stop.Drained, func(r pods.Result) bool { return slices.Contains(wanted, r.Fate) })
	}
	// A drain evicts all at once, unless a budget makes it wait for replacements.
	paced := slices.ContainsFunc(stop.Kube.Budgets, func(b pods.BudgetLoss) bool {
		return b.DesiredHealthy > 0 && b.Namespace == stop.Workload.Namespace && b.Selector.Matches(stop.Drained[0].Pod.Labels)
	})
	switch {
	case some(pods.Refused), paced && some(pods.Moves, pods.MayMove, pods.Unknown):
		return
	case some(pods.Moves):
		a.add(WorkloadRestarts{WorkloadStop: stop})
	case stop.Workload.Pods > 1 && some(pods.MayMove, pods.Unknown):
		a.add(WorkloadMayStop{WorkloadStop: stop})
	default:
		a.stopWorkload(stop)
	}
}

// WorkloadStop is a workload that serves only from the nodes that go.
type WorkloadStop struct {
	Kube     *KubeOutcome
	Workload Workload
	Drained  []pods.Result // the fates of its pods there in a drain
	Restarts bool          // after a loss it comes back on another node by itself
	Hangs    bool          // some of its pods are on other hosts, on nodes that lose their disks
}

// WorkloadStops is a workload of several pods that stops.
type WorkloadStops struct {
	harm
	WorkloadStop
}

// Key implements Cause.
func (c WorkloadStops) Key() Key {
	return Key{"loss_workload", c.Kube.workloadSubject(c.Workload.Workload)}
}

// OnlyPodStops is a workload of one pod that stops.
type OnlyPodStops struct {
	cost
	WorkloadStop
}

// Key implements Cause.
func (c OnlyPodStops) Key() Key {
	return Key{"loss_single_pod", c.Kube.workloadSubject(c.Workload.Workload)}
}

// WorkloadRestarts is a workload whose pods a drain evicts all at once, and that starts again elsewhere.
type WorkloadRestarts struct {
	cost
	WorkloadStop
}

// Key implements Cause.
func (c WorkloadRestarts) Key() Key {
	return Key{"plan_workload_restart", c.Kube.workloadSubject(c.Workload.Workload)}
}

// WorkloadMayStop is a workload of several pods, none of which is certain to get another node in a drain.
type WorkloadMayStop struct {
	gap
	WorkloadStop
}

// Key implements Cause.
func (c WorkloadMayStop) Key() Key {
	return gapKey(LossUnknown, c.Kube.workloadSubject(c.Workload.Workload), GapDrain)
}
