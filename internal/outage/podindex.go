package outage

import (
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// podIndex is what follows from a cluster's records and from which nodes are up, wherever those nodes run.
// Models share one for as long as both stay the same, so two outcomes with the same podIndex rest on the same pods.
type podIndex struct {
	free      func() kube.Resources
	workloads func() *workloadIndex
}

func newPodIndex(placed *placement.Cluster) *podIndex {
	return &podIndex{
		free:      sync.OnceValue(func() kube.Resources { return freeRoom(placed.Nodes) }),
		workloads: sync.OnceValue(func() *workloadIndex { return newWorkloadIndex(placed) }),
	}
}

// workspace is the memory in which one goroutine works out scenarios on a podIndex.
type workspace struct {
	lost      func() []replicas // by workload; all zero between scenarios
	simulator func() *pods.Cluster
}

func newWorkspace(c *cluster) workspace {
	return workspace{
		lost: sync.OnceValue(func() []replicas { return make([]replicas, len(c.pods.workloads().all)) }),
		simulator: sync.OnceValue(func() *pods.Cluster {
			return pods.NewCluster(c.Source.Records(), func(i int) bool { return c.Nodes[i].Up() })
		}),
	}
}
