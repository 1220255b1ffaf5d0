package kube

import (
	"maps"
	"slices"
)

// Records returns a snapshot with only what HasSameRecords compares. What is worked
// out from it therefore holds for every snapshot that has the same records.
func (s *Snapshot) Records() *Snapshot {
	nodes := make([]Node, len(s.Nodes))
	for i := range nodes {
		nodes[i] = Node{NodeRecord: s.Nodes[i].NodeRecord, Allocation: s.Nodes[i].Allocation}
	}
	return &Snapshot{Nodes: nodes, Unscheduled: s.Unscheduled, Scheduling: s.Scheduling, Operators: s.Operators}
}

// HasSameRecords reports whether two snapshots have the very same nodes, pods, and objects for scheduling and of operators.
// A record never changes, and a store replaces it when its object changes, so equal pointers are proof.
func (s *Snapshot) HasSameRecords(other *Snapshot) bool {
	sameNode := func(a, b Node) bool {
		return a.NodeRecord == b.NodeRecord && sameAllocation(a.Allocation, b.Allocation)
	}
	return s == other || slices.EqualFunc(s.Nodes, other.Nodes, sameNode) && sameAllocation(s.Unscheduled, other.Unscheduled) &&
		sameScheduling(&s.Scheduling, &other.Scheduling) && sameOperators(&s.Operators, &other.Operators)
}

// sameAllocation allows for the empty ones, which a store makes anew for each snapshot.
func sameAllocation(a, b *Allocation) bool {
	return a == b || a != nil && b != nil && len(a.Pods)+len(b.Pods) == 0
}

func sameScheduling(a, b *Scheduling) bool {
	return sameRecords(a.Budgets, b.Budgets) && sameRecords(a.Claims, b.Claims) && sameRecords(a.Volumes, b.Volumes) &&
		sameRecords(a.CSINodes, b.CSINodes) && sameRecords(a.Namespaces, b.Namespaces) && sameRecords(a.Services, b.Services)
}

func sameOperators(a, b *Operators) bool {
	return sameRecords(a.LonghornVolumes, b.LonghornVolumes) && sameRecords(a.LonghornReplicas, b.LonghornReplicas) &&
		sameRecords(a.LonghornSettings, b.LonghornSettings) && sameRecords(a.RookClusters, b.RookClusters) &&
		sameRecords(a.RookPools, b.RookPools) && sameRecords(a.RookFilesystems, b.RookFilesystems) &&
		sameRecords(a.RookObjectStores, b.RookObjectStores)
}

// sameRecords tells a kind that is not known, which is nil, from one that has no objects.
func sameRecords[R any](a, b map[Key]*R) bool {
	return (a == nil) == (b == nil) && maps.Equal(a, b)
}
