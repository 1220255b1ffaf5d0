package server

import (
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// rebootFindings returns the reasons in the hosts' verdicts that a workload has a part in, from the worst.
func (v *view) rebootFindings(subject stack.Subject) []check.Finding {
	i := slices.IndexFunc(v.Snapshot.Kubernetes, func(k *kube.Snapshot) bool { return k.Name == subject.KubeCluster })
	w := newWorkloadParts(v.Snapshot.Kubernetes[i], subject)
	var all []check.Finding
	for _, loss := range v.Losses {
		causes := slices.DeleteFunc(slices.Clone(loss.Causes), func(c outage.Cause) bool { return !w.hasPartIn(c) })
		if len(causes) > 0 {
			all = append(all, check.Causes(v.model, v.Assessment.Options, loss, causes)...)
		}
	}
	slices.SortStableFunc(all, func(a, b check.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return all
}

// workloadParts is what belongs to a workload, and so can tie a cause to it.
type workloadParts struct {
	subject         stack.Subject
	handle          unique.Handle[kube.Workload]
	budgets, claims map[string]bool // by name
	system          game.ID         // if it is a set of game servers
	occupiedNodes   map[string]bool // that have one of its occupied servers
}

func newWorkloadParts(source *kube.Snapshot, subject stack.Subject) workloadParts {
	workload := kube.Workload{Namespace: subject.Namespace, Kind: subject.WorkloadKind, Name: subject.Workload}
	w := workloadParts{
		subject: subject, handle: unique.Make(workload),
		budgets: map[string]bool{}, claims: map[string]bool{}, occupiedNodes: map[string]bool{},
	}
	labels := map[kube.Labels]bool{} // replicas mostly share theirs
	for pod := range allPods(source) {
		if pod.Workload != w.handle {
			continue
		}
		labels[pod.Labels] = true
		for _, claim := range pod.Claims() {
			w.claims[claim] = true
		}
	}
	for _, budget := range source.Scheduling.Budgets {
		for podLabels := range labels {
			if budget.Namespace == workload.Namespace && budget.Selector.Matches(podLabels) {
				w.budgets[budget.Name] = true
			}
		}
	}
	for _, set := range source.Games {
		if workload != (kube.Workload{Namespace: set.Namespace, Kind: set.System.SetKind, Name: set.Name}) {
			continue
		}
		w.system = set.System.ID
		for _, server := range set.Servers {
			if server.Occupied == maybe.Yes {
				w.occupiedNodes[server.Node] = true
			}
		}
	}
	return w
}

func (w workloadParts) hasPartIn(cause outage.Cause) bool {
	about := cause.Key().Subject
	if about.KubeCluster != w.subject.KubeCluster {
		return false
	}
	switch c := cause.(type) {
	case outage.NoRoomForPods:
		return slices.ContainsFunc(c.Pods, func(r pods.Result) bool { return r.Pod.Workload == w.handle })
	case outage.PlayersDropped:
		return c.Games.System.ID == w.system && w.hasPlayersOn(c.Kube)
	}
	return w.subject.Covers(about) || about.Namespace == w.subject.Namespace && (w.budgets[about.Budget] || w.claims[about.Claim])
}

func (w workloadParts) hasPlayersOn(k *outage.KubeOutcome) bool {
	for i := range k.Cluster.Nodes {
		if n := &k.Cluster.Nodes[i]; w.occupiedNodes[n.Name] && slices.Contains(k.Hosts, n.Host) {
			return true
		}
	}
	return false
}
