package server

import (
	"cmp"
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// spread is where the pods of one workload run.
type spread struct {
	Nodes   []nodePods // by host
	Waiting int        // pods that have no node
}

// nodePods is a node, and how many of a workload's pods it has.
type nodePods struct {
	entry
	Pods, NotReady int
}

// spreadOf counts a workload's pods or, if those are not known as its own, a set's game servers.
func spreadOf(snapshot *stack.Snapshot, names index, workload stack.Subject) spread {
	i := slices.IndexFunc(snapshot.Kubernetes, func(k *kube.Snapshot) bool { return k.Name == workload.KubeCluster })
	if i < 0 {
		return spread{}
	}
	source, byNode := snapshot.Kubernetes[i], map[string]int{}
	notReady := map[string]int{}
	wanted := kube.Workload{Namespace: workload.Namespace, Kind: workload.WorkloadKind, Name: workload.Workload}
	handle := unique.Make(wanted)
	for pod := range allPods(source) {
		if pod.Workload == handle {
			byNode[pod.Node]++
			if !pod.Ready {
				notReady[pod.Node]++
			}
		}
	}
	for _, set := range source.Games {
		if len(byNode) == 0 && wanted == (kube.Workload{Namespace: set.Namespace, Kind: set.System.SetKind, Name: set.Name}) {
			for _, server := range set.Servers {
				byNode[server.Node]++
			}
		}
	}

	result := spread{Waiting: byNode[""]}
	for _, e := range names {
		if e.KubeCluster == source.Name && e.Node != "" && byNode[e.Node] > 0 {
			result.Nodes = append(result.Nodes, nodePods{e, byNode[e.Node], notReady[e.Node]})
		}
	}
	slices.SortStableFunc(result.Nodes, func(a, b nodePods) int {
		return cmp.Or(cmp.Compare(a.PVECluster, b.PVECluster), cmp.Compare(a.PVEHost, b.PVEHost))
	})
	return result
}
