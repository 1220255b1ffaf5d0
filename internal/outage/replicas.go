package outage

import (
	"cmp"
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// Workload is a workload that stops, since no pod of it serves elsewhere.
type Workload struct {
	kube.Workload
	Pods      int // in all, with those that wait for a node
	Elsewhere int // of those, the ones that are left and do not serve
}

// replicas counts the pods of a workload on some nodes.
type replicas struct{ pods, serving int32 }

func (r *replicas) add(serving bool) {
	r.pods++
	if serving {
		r.serving++
	}
}

// workloadIndex numbers the workloads of a cluster, so that a scenario needs no search for each pod.
type workloadIndex struct {
	all    []workloadCount
	onNode map[*kube.NodeRecord][]replica
}

type workloadCount struct {
	workload unique.Handle[kube.Workload]
	replicas
}

// replica is a pod of a workload.
type replica struct {
	workload int32 // its place in workloadIndex.all
	serves   bool
}

func newWorkloadIndex(c *placement.Cluster) *workloadIndex {
	index := &workloadIndex{onNode: make(map[*kube.NodeRecord][]replica, len(c.Nodes))}
	numbers := map[unique.Handle[kube.Workload]]int32{}
	count := func(pod kube.Replica, serves bool) replica {
		number, seen := numbers[pod.Workload]
		if !seen {
			number = int32(len(index.all))
			numbers[pod.Workload] = number
			index.all = append(index.all, workloadCount{workload: pod.Workload})
		}
		index.all[number].add(serves)
		return replica{number, serves}
	}
	for i := range c.Nodes {
		n := &c.Nodes[i]
		here := make([]replica, 0, len(n.Allocation.Replicas))
		for pod, serves := range n.Replicas {
			here = append(here, count(pod, serves))
		}
		index.onNode[n.NodeRecord] = here
	}
	for _, pod := range c.Source.Unscheduled.Replicas {
		count(pod, false)
	}
	return index
}

// stoppedBy returns the workloads that stop with some nodes. It counts in lost, and leaves that all zero again.
func (index *workloadIndex) stoppedBy(nodes []*placement.Node, lost []replicas) []Workload {
	for _, n := range nodes {
		for _, pod := range index.onNode[n.NodeRecord] {
			lost[pod.workload].add(pod.serves)
		}
	}
	var stopped []Workload
	for _, n := range nodes {
		for _, pod := range index.onNode[n.NodeRecord] {
			all := index.all[pod.workload]
			here := lost[pod.workload]
			lost[pod.workload] = replicas{}
			// One that serves nowhere loses nothing, unless all that is left of it is here.
			if here.serving == all.serving && (here.serving > 0 || here.pods == all.pods) {
				stopped = append(stopped, Workload{Workload: all.workload.Value(), Pods: int(all.pods), Elsewhere: int(all.pods - here.pods)})
			}
		}
	}
	slices.SortFunc(stopped, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return stopped
}
