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

func countReplicas(counts map[unique.Handle[kube.Workload]]replicas, on *kube.Allocation, up bool) {
	for _, pod := range on.Replicas {
		r := counts[pod.Workload]
		r.pods++
		if up && pod.Ready {
			r.serving++
		}
		counts[pod.Workload] = r
	}
}

func (c *cluster) stoppedWorkloads(k *KubeOutcome) []Workload {
	var stopped []Workload
	clear(c.lostReplicas)
	for _, n := range k.Nodes {
		countReplicas(c.lostReplicas, n.Allocation, n.Up())
	}
	for workload, here := range c.lostReplicas {
		// One that serves nowhere loses nothing, unless all that is left of it is here.
		if all := c.replicas[workload]; here.serving == all.serving && (here.serving > 0 || here.pods == all.pods) {
			stopped = append(stopped, Workload{Workload: workload.Value(), Pods: int(all.pods), Elsewhere: int(all.pods - here.pods)})
		}
	}
	slices.SortFunc(stopped, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return stopped
}

func (k *KubeOutcome) addStop(o *Outcome, w *Workload) {
	kind := WorkloadStops
	if w.Pods == 1 {
		kind = OnlyPodStops
	}
	o.add(Cause{Kind: kind, Kube: k, Workload: w})
}
