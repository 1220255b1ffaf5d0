package pods

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

const (
	noSchedule = "NoSchedule"
	noExecute  = "NoExecute"

	unreachable   = "node.kubernetes.io/unreachable"
	unschedulable = "node.kubernetes.io/unschedulable"
)

func tolerates(t *kube.Toleration, taint kube.Taint) bool {
	return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) && (t.AnyValue || t.Value == taint.Value)
}

// toleratesAll is the TaintToleration filter, which ignores tolerationSeconds.
func toleratesAll(tolerations []kube.Toleration, taints ...kube.Taint) bool {
	for _, taint := range taints {
		if taint.Effect != noSchedule && taint.Effect != noExecute {
			continue
		}
		if !slices.ContainsFunc(tolerations, func(t kube.Toleration) bool { return tolerates(&t, taint) }) {
			return false
		}
	}
	return true
}

// toleratesGoing reports whether a pod can still be bound to a node that has gone in this way.
func toleratesGoing(tolerations []kube.Toleration, mode Mode) bool {
	if mode == Drain {
		return toleratesAll(tolerations, kube.Taint{Key: unschedulable, Effect: noSchedule})
	}
	return toleratesAll(tolerations, kube.Taint{Key: unreachable, Effect: noSchedule}, kube.Taint{Key: unreachable, Effect: noExecute})
}

// toleratesNode adds the NodeUnschedulable filter, and the taints that a dead node is about to get.
func toleratesNode(tolerations []kube.Toleration, n *node) bool {
	return toleratesAll(tolerations, n.Taints...) &&
		(!n.Unschedulable || toleratesGoing(tolerations, Drain)) && (!n.down || toleratesGoing(tolerations, Loss))
}

// evictedAfterLoss reports whether the pod of a dead node is ever deleted. The first toleration that fits decides.
func evictedAfterLoss(p *kube.Pod) bool {
	i := slices.IndexFunc(p.Constraints.Tolerations, func(t kube.Toleration) bool { return tolerates(&t, kube.Taint{Key: unreachable, Effect: noExecute}) })
	return !p.Pinned() && (i < 0 || p.Constraints.Tolerations[i].Timed)
}

// replacedAfterLoss reports whether the pod of a dead node may get a replacement.
// The old pod is never gone, which is what a StatefulSet waits for.
func replacedAfterLoss(p *kube.Pod) bool {
	return evictedAfterLoss(p) && (p.Controller == kube.ReplicaSet || p.Controller == kube.Job || p.Controller == kube.OtherController)
}
