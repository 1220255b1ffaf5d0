package store

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// podIndex groups pods by node, so that a snapshot sums up again only the nodes
// whose pods have changed.
type podIndex map[string]*podGroup

type podGroup struct {
	pods []*kube.Pod
	sum  *kube.Allocation // nil after a change; until then pods is its list
}

// willChange drops the sum, and leaves its list of pods to the snapshots that have it.
func (g *podGroup) willChange() {
	if g.sum != nil {
		g.pods, g.sum = slices.Clone(g.pods), nil
	}
}

func (index podIndex) change(before, after *kube.Pod, _ bool) {
	if before != nil {
		g := index[before.Node]
		g.willChange()
		last := len(g.pods) - 1
		g.pods[last].Slot = before.Slot
		g.pods[before.Slot], g.pods[last] = g.pods[last], nil
		g.pods = g.pods[:last]
		if last == 0 {
			delete(index, before.Node)
		}
	}
	if after != nil {
		g := index[after.Node]
		if g == nil {
			g = &podGroup{}
			index[after.Node] = g
		}
		g.willChange()
		after.Slot = int32(len(g.pods))
		g.pods = append(g.pods, after)
	}
}

func (index podIndex) allocation(node string) *kube.Allocation {
	g := index[node]
	if g == nil {
		return kube.NewAllocation(nil)
	}
	if g.sum == nil {
		g.sum = kube.NewAllocation(g.pods)
		g.pods = g.sum.Pods
	}
	return g.sum
}

// samePod ignores the slot, which only the record in the index has.
func samePod(before, after *kube.Pod) bool {
	placed := *after
	placed.Slot = before.Slot
	return equalRecords(before, &placed)
}
