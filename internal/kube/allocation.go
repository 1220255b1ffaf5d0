package kube

import (
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/game"
)

// Allocation sums up the pods of one node, or those of none.
type Allocation struct {
	Pods                      []*Pod // in no order
	Requests, Limits          Resources
	Movable                   Resources // the requests of the pods that are not pinned, and their number
	NoCPULimit, NoMemoryLimit int

	// These spare each scrape a visit to every pod.
	Replicas []Replica
	GamePods []*Pod // those that run a game server
}

// Replica is a pod that serves a workload.
type Replica struct {
	Workload unique.Handle[Workload]
	Ready    bool
}

// NewAllocation sums up pods.
func NewAllocation(pods []*Pod) *Allocation {
	a := &Allocation{Pods: slices.Clone(pods), Requests: ZeroResources(), Replicas: make([]Replica, 0, len(pods))}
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
		if p.IsReplica() {
			a.Replicas = append(a.Replicas, Replica{p.Workload, p.Ready})
		}
		if p.Game != game.None {
			a.GamePods = append(a.GamePods, p)
		}
	}
	return a
}
