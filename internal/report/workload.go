package report

import (
	"cmp"
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Spread is where the pods of one workload run.
type Spread struct {
	Nodes   []NodePods // by host
	Waiting int        // pods that have no node
}

// NodePods is a node, and how many of a workload's pods it has.
type NodePods struct {
	Entry
	Pods int
}

// SpreadOf counts a workload's pods or, if those are not known as its own, a set's game servers.
func SpreadOf(snapshot *stack.Snapshot, enabled Enabled, workload Subject) Spread {
	i := slices.IndexFunc(snapshot.Kubernetes, func(k *kube.Snapshot) bool { return k.Name == workload.KubeCluster })
	if i < 0 {
		return Spread{}
	}
	source, byNode := snapshot.Kubernetes[i], map[string]int{}
	wanted := kube.Workload{Namespace: workload.Namespace, Kind: workload.WorkloadKind, Name: workload.Workload}
	handle := unique.Make(wanted)
	for pod := range allPods(source) {
		if pod.Workload == handle {
			byNode[pod.Node]++
		}
	}
	for _, set := range source.Games {
		if len(byNode) == 0 && wanted == (kube.Workload{Namespace: set.Namespace, Kind: set.System.SetKind, Name: set.Name}) {
			for _, server := range set.Servers {
				byNode[server.Node]++
			}
		}
	}

	b, spread := newBuilder(snapshot, enabled), Spread{Waiting: byNode[""]}
	for i := range source.Nodes {
		if n := &source.Nodes[i]; byNode[n.Name] > 0 {
			spread.Nodes = append(spread.Nodes, NodePods{b.nodeEntry(source, n), byNode[n.Name]})
		}
	}
	slices.SortStableFunc(spread.Nodes, func(a, b NodePods) int {
		return cmp.Or(cmp.Compare(a.PVECluster, b.PVECluster), cmp.Compare(a.PVEHost, b.PVEHost))
	})
	return spread
}
