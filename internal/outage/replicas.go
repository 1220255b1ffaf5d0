package outage

import (
	"cmp"
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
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

// workloadCount has both counts together, so that a pod costs one search.
type workloadCount struct {
	workload unique.Handle[kube.Workload]
	all      replicas
	lost     replicas // zero outside stoppedWorkloads
}

func (c *cluster) countReplicas() {
	c.workloads = map[unique.Handle[kube.Workload]]*workloadCount{}
	add := func(pod kube.Replica, serves bool) {
		count := c.workloads[pod.Workload]
		if count == nil {
			count = &workloadCount{workload: pod.Workload}
			c.workloads[pod.Workload] = count
		}
		count.all.add(serves)
	}
	for i := range c.Nodes {
		for pod, serves := range c.Nodes[i].Replicas {
			add(pod, serves)
		}
	}
	for _, pod := range c.Source.Unscheduled.Replicas {
		add(pod, false)
	}
}

func (c *cluster) stoppedWorkloads(k *KubeOutcome) []Workload {
	hit := make([]*workloadCount, 0, k.Pods)
	for _, n := range k.Nodes {
		for pod, serves := range n.Replicas {
			count := c.workloads[pod.Workload]
			if count.lost.pods == 0 {
				hit = append(hit, count)
			}
			count.lost.add(serves)
		}
	}
	var stopped []Workload
	for _, count := range hit {
		all, here := count.all, count.lost
		count.lost = replicas{}
		// One that serves nowhere loses nothing, unless all that is left of it is here.
		if here.serving == all.serving && (here.serving > 0 || here.pods == all.pods) {
			stopped = append(stopped, Workload{Workload: count.workload.Value(), Pods: int(all.pods), Elsewhere: int(all.pods - here.pods)})
		}
	}
	slices.SortFunc(stopped, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return stopped
}
