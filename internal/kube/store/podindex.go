package store

import "github.com/pvestack/pvestack_exporter/internal/kube"

// podIndex groups pods by node, so that a snapshot sums up again only the nodes
// whose pods have changed.
type podIndex map[string]*podGroup

type podGroup struct {
	pods []*kube.Pod
	sum  *kube.Allocation // nil after a change
}

func (index podIndex) change(before, after *kube.Pod, _ bool) {
	if before != nil {
		g := index[before.Node]
		last := len(g.pods) - 1
		g.pods[last].Slot = before.Slot
		g.pods[before.Slot], g.pods[last] = g.pods[last], nil
		g.pods, g.sum = g.pods[:last], nil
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
		after.Slot = int32(len(g.pods))
		g.pods, g.sum = append(g.pods, after), nil
	}
}

func (index podIndex) allocation(node string) *kube.Allocation {
	g := index[node]
	if g == nil {
		return kube.NewAllocation(nil)
	}
	if g.sum == nil {
		g.sum = kube.NewAllocation(g.pods)
	}
	return g.sum
}

// samePod ignores the slot, which only the record in the index has.
func samePod(before, after *kube.Pod) bool {
	placed := *after
	placed.Slot = before.Slot
	return equalRecords(before, &placed)
}
