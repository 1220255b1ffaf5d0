// Package pods predicts what becomes of the pods of nodes that are lost or drained.
//
// Evictions race and the scheduler breaks ties at random, so there is no one
// outcome to compute. Instead each of the scheduler's filters is applied twice:
// to the best state that any order could bring about, and to the worst. A pod
// that fits nowhere in the best is pending. One that still has a node in the
// worst, when every other pod has been placed to spite it, moves.
package pods

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// Mode is how the nodes go.
type Mode uint8

// The modes.
const (
	Loss  Mode = iota // they stop, unprepared
	Drain             // they are cordoned, and their pods evicted
)

// Fate is what becomes of a pod. Moves, Pending and Refused are promises.
type Fate string

// The fates.
const (
	Moves   Fate = "moves"    // its replacement gets a node, whatever the order
	MayMove Fate = "may_move" // that depends on the order, on scoring or on preemption
	Pending Fate = "pending"  // its replacement fits nowhere
	Refused Fate = "refused"  // its eviction is refused
	Stays   Fate = "stays"    // nothing replaces it while the node is away
	Gone    Fate = "gone"     // it has no controller
	Unknown Fate = "unknown"  // it needs something that is not modelled or not read
)

// Reason is why a pod is pending or refused.
type Reason string

// The reasons.
const (
	Resources    Reason = "resources"
	Taint        Reason = "taint"
	NodeAffinity Reason = "node_affinity"
	PodAffinity  Reason = "pod_affinity"
	Spread       Reason = "spread"
	Ports        Reason = "ports"
	Volume       Reason = "volume"
	Budget       Reason = "budget"
)

// Gap is something that was not checked.
type Gap string

// The gaps.
const (
	GapBudgets    Gap = "budgets"
	GapVolumes    Gap = "volumes"
	GapNamespaces Gap = "namespaces"
	GapScheduling Gap = "scheduling" // a scheduler, claim or controller that is not modelled
	GapRoom       Gap = "room"       // the pod fits in some orders
	// GapNodeName is for a pod of a dump without managedFields. Its template may name its node, and then it stays instead of moving.
	GapNodeName Gap = "node_name"
)

// Result is the fate of one pod. Among replicas that are alike, only the number
// of each fate is promised.
type Result struct {
	Pod *kube.Pod
	*Forecast
}

// Forecast is a fate and what lies behind it. Pods share one, so it must not be changed.
type Forecast struct {
	Fate Fate
	// Reason is set for Pending and Refused, and for MayMove if it is certain that
	// some of the pods with this reason will be left.
	Reason Reason

	Lacks   []string       // the resources, for that reason
	Budgets []*kube.Budget // those that refuse, for that reason; for any other, one that may
	Pinned  bool           // its volume can be used on none of the other nodes
	Gap     Gap            // what was not checked and bears on it, if anything
}

// forecasts keeps one of each forecast, since there are few and a server holds two results for each pod.
type forecasts []*Forecast

func (known *forecasts) share(f Forecast) *Forecast {
	if len(f.Budgets) > 0 {
		return new(f) // there can be as many as there are pods
	}
	for _, other := range *known {
		if f.Fate == other.Fate && f.Reason == other.Reason && f.Pinned == other.Pinned && f.Gap == other.Gap && slices.Equal(f.Lacks, other.Lacks) {
			return other
		}
	}
	*known = append(*known, new(f))
	return (*known)[len(*known)-1]
}
