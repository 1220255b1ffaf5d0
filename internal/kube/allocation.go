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
	a := &Allocation{Pods: slices.Clone(pods), Requests: ZeroResources()}
	for _, p := range pods {
		a.Requests, a.Limits = a.Requests.Add(p.Requests), a.Limits.Add(p.Limits)
		if !p.Pinned() {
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
