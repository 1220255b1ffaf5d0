package kube

import (
	"unique"
)

// Pod is what is kept of a pod that holds resources or waits for a node.
type Pod struct {
	Namespace, Name string
	Node            string                  // empty until it is scheduled
	Workload        unique.Handle[Workload] // the zero handle if it is no replica of one

	Pinned      bool // a DaemonSet or static pod, which never moves
	Terminating bool
	GameServer  bool
	*Demand

	Slot int32 // only for the store: its index in the list for its node
}

// Demand is what a pod asks for. Replicas share one.
type Demand struct {
	Requests, Limits Resources
	// Whether some container can use any amount.
	NoCPULimit, NoMemoryLimit bool
}

// Workload is a Deployment, a StatefulSet or a GameServerSet.
type Workload struct{ Namespace, Kind, Name string }

// IsReplica reports whether the pod serves a workload.
func (p *Pod) IsReplica() bool { return p.Workload != unique.Handle[Workload]{} && !p.Terminating }
