package kube

import "slices"

// Allocation sums up the pods of one node, or those of none.
type Allocation struct {
	Pods                      []*Pod // in no order
	Requests, Limits          Resources
	Movable                   Resources // the requests of the pods that are not pinned, and their number
	NoCPULimit, NoMemoryLimit int
}

// NewAllocation sums up pods.
func NewAllocation(pods []*Pod) *Allocation {
	a := &Allocation{Pods: slices.Clone(pods), Requests: Nothing()}
	for _, p := range pods {
		a.Requests, a.Limits = a.Requests.Add(p.Requests), a.Limits.Add(p.Limits)
		if !p.Pinned {
			a.Movable = a.Movable.Add(p.Requests).Plus(Amount{Name: Pods, Value: 1})
		}
		if p.NoCPULimit {
			a.NoCPULimit++
		}
		if p.NoMemoryLimit {
			a.NoMemoryLimit++
		}
	}
	return a
}

// podIndex groups pods by node, so that a snapshot sums up again only the nodes
// whose pods have changed.
type podIndex map[string]*podGroup

type podGroup struct {
	pods []*Pod
	sum  *Allocation // nil after a change
}

func (index podIndex) change(before, after *Pod, _ bool) {
	if before != nil {
		g := index[before.Node]
		last := len(g.pods) - 1
		g.pods[last].slot = before.slot
		g.pods[before.slot], g.pods[last] = g.pods[last], nil
		if g.pods, g.sum = g.pods[:last], nil; last == 0 {
			delete(index, before.Node)
		}
	}
	if after != nil {
		g := index[after.Node]
		if g == nil {
			g = &podGroup{}
			index[after.Node] = g
		}
		after.slot = int32(len(g.pods))
		g.pods, g.sum = append(g.pods, after), nil
	}
}

func (index podIndex) allocation(node string) *Allocation {
	g := index[node]
	if g == nil {
		return NewAllocation(nil)
	}
	if g.sum == nil {
		g.sum = NewAllocation(g.pods)
	}
	return g.sum
}
