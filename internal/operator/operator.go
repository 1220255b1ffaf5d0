// Package operator has the terms in which the packages beneath it speak of Longhorn, Rook and CloudNativePG.
//
// Each of those operators keeps a PodDisruptionBudget that allows little or nothing at rest, and changes it
// when it sees a cordon. Such a budget's numbers do not tell whether a drain ends. The operator's rules do.
package operator

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Cluster is a snapshot whose nodes and pods are known.
type Cluster struct {
	*kube.Snapshot
	// Up reports whether a node exists and works.
	Up func(node string) bool
}

// Pods yields every pod, in no order.
func (c Cluster) Pods(yield func(*kube.Pod) bool) {
	for i := range c.Nodes {
		for _, pod := range c.Nodes[i].Allocation.Pods {
			if !yield(pod) {
				return
			}
		}
	}
	for _, pod := range c.Unscheduled.Pods {
		if !yield(pod) {
			return
		}
	}
}

// Serves reports whether a pod is Ready on a node that works.
func (c Cluster) Serves(pod *kube.Pod) bool { return pod.Ready && !pod.Terminating && c.Up(pod.Node) }

// BudgetsOf returns the budgets that an operator manages, by name.
func (c Cluster) BudgetsOf(operator kube.Operator) []*kube.Budget {
	var budgets []*kube.Budget
	for _, b := range c.Scheduling.Budgets {
		if b.Operator == operator {
			budgets = append(budgets, b)
		}
	}
	slices.SortFunc(budgets, func(a, b *kube.Budget) int { return a.Compare(b.Key) })
	return budgets
}

// Drain is some nodes that are cordoned together, and then drained.
type Drain struct {
	Nodes map[string]bool
	// Moves says whether an evicted pod's replacement gets another node.
	Moves func(*kube.Pod) maybe.Bool
}

// Spare reports whether a node works and takes pods throughout a drain.
func (c Cluster) Spare(node string, d Drain) bool {
	return c.Up(node) && !d.Nodes[node] && !c.Node(node).Unschedulable
}

// Hold is one reason why an operator would keep a budget, so that a drain does not end.
type Hold struct {
	Reason  Reason
	Budget  *kube.Budget
	Subject kube.Key // a claim, a Ceph cluster's namespace or a database; see Reason
	Places  []string // nodes or failure domains, sorted; see Reason
	Unread  string   // the part that would tell, for NotRead
}

// Reason is a kind of Hold.
type Reason string

// The reasons for which a drain hangs.
const (
	LastReplica     Reason = "last_replica"      // the claim Subject has no good replica on a spare node; its replicas are on Places
	StaysAttached   Reason = "stays_attached"    // the claim Subject is attached to the node Places, and no eviction detaches it
	NoSpareNode     Reason = "no_spare_node"     // the replicas of the claim Subject must be moved off first, and cannot be
	SeveralDomains  Reason = "several_domains"   // the nodes have OSDs in the failure domains Places
	Recovering      Reason = "recovering"        // Rook protects these OSDs until Ceph has recovered from the loss of others
	NoSuccessor     Reason = "no_successor"      // the database Subject has no replica that could become its primary
	TooFewInstances Reason = "too_few_instances" // the database Subject would lack two instances at once
	OperatorDown    Reason = "operator_down"     // no pod of the operator would run
)

// The reasons for which a drain may hang.
const (
	MustRebuild Reason = "must_rebuild" // the replicas of the claim Subject must be moved off first, to disks whose room is not read
	MayReattach Reason = "may_reattach" // the claim Subject restarts its last replica if its pod starts elsewhere before the budget is deleted
	NotRead     Reason = "not_read"     // the operator's objects are not read
	// OperatorUnseen says that no pod of the operator was recognized, or that it may find no node.
	OperatorUnseen Reason = "operator_unseen"
)

// Certain reports whether the drain is known to hang.
func (r Reason) Certain() bool {
	return !slices.Contains([]Reason{MustRebuild, MayReattach, NotRead, OperatorUnseen}, r)
}

// NeedsOperator returns a hold on a budget that only a running operator lifts, unless one of its pods is sure to run.
func (c Cluster) NeedsOperator(operatorPods []*kube.Pod, budget *kube.Budget, d Drain) []Hold {
	reason := OperatorDown
	if len(operatorPods) == 0 {
		reason = OperatorUnseen
	}
	for _, pod := range operatorPods {
		switch {
		case !c.Serves(pod):
		case !d.Nodes[pod.Node], d.Moves(pod) == maybe.Yes:
			return nil
		case d.Moves(pod) == maybe.Unknown:
			reason = OperatorUnseen
		}
	}
	return []Hold{{Reason: reason, Budget: budget}}
}

// Label returns the value of a pod's label, or "".
func Label(pod *kube.Pod, key string) string {
	value, _ := pod.Labels.Get(key)
	return value
}
