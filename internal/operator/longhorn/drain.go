package longhorn

import (
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/operator"
)

// The values of node-drain-policy.
const (
	blockIfLast    = "block-if-contains-last-replica" // the default
	allowIfStopped = "allow-if-replica-is-stopped"
	alwaysAllow    = "always-allow"
	evictAll       = "block-for-eviction"
	evictIfLast    = "block-for-eviction-if-contains-last-replica"
)

// policy returns the drain policy, or "" if it is not read or not understood.
func (s *System) policy() string {
	settings := s.cluster.Operators.LonghornSettings
	if settings == nil {
		return ""
	}
	for _, value := range settings {
		if !slices.Contains([]string{blockIfLast, allowIfStopped, alwaysAllow, evictAll, evictIfLast}, *value) {
			return ""
		}
		return *value
	}
	return blockIfLast
}

// Holds returns why Longhorn would not let a drain end. It deletes the budget of a cordoned node's
// instance manager once no volume is attached to the node, and the drain policy is met.
func (s *System) Holds(d operator.Drain) []operator.Hold {
	var holds []operator.Hold
	held, policy := map[*Volume]bool{}, s.policy()
	for _, node := range slices.Sorted(maps.Keys(d.Nodes)) {
		budget := s.budgetOf(node)
		switch {
		case budget == nil:
			continue
		case s.Unread() != "":
			return []operator.Hold{{Reason: operator.NotRead, Budget: budget, Unread: s.Unread()}}
		case policy == "" && len(s.byNode[node]) > 0:
			return []operator.Hold{{Reason: operator.NotRead, Budget: budget, Unread: kube.PartLonghornSettings}}
		}
		for _, v := range s.byNode[node] {
			hold := s.holdOf(v, node, policy, d)
			if hold.Reason != "" && !held[v] {
				hold.Budget, hold.Subject = budget, v.Subject()
				held[v] = true
				holds = append(holds, hold)
			}
		}
	}
	return holds
}

// budgetOf returns the budget of an instance manager on a node that works, or nil.
func (s *System) budgetOf(node string) *kube.Budget {
	if !s.cluster.Up(node) {
		return nil
	}
	for _, b := range s.budgets {
		if b.Selector.Required("longhorn.io/node") == node {
			return b
		}
	}
	return nil
}

func (s *System) holdOf(v *Volume, node, policy string, d operator.Drain) operator.Hold {
	if v.AttachedTo == node && !v.detaches() {
		return operator.Hold{Reason: operator.StaysAttached, Places: []string{node}}
	}
	return operator.Hold{Reason: s.replicaReason(v, node, policy, d), Places: s.Copies(v)}
}

// replicaReason returns why the volume's replicas on a node do not meet the policy, or "".
func (s *System) replicaReason(v *Volume, node, policy string, d operator.Drain) operator.Reason {
	here := func(match func(*kube.LonghornReplica) bool) bool {
		return slices.ContainsFunc(v.replicas, func(r *kube.LonghornReplica) bool { return r.Node == node && match(r) })
	}
	if policy == alwaysAllow || !here(func(*kube.LonghornReplica) bool { return true }) {
		return ""
	}
	if policy == evictAll {
		return s.evictionReason(v, v.Replicas, d)
	}
	if slices.ContainsFunc(s.Copies(v), func(other string) bool { return s.cluster.Spare(other, d) }) {
		return ""
	}
	detaching := d.Nodes[v.AttachedTo]
	if policy == allowIfStopped {
		switch {
		case !here(func(r *kube.LonghornReplica) bool { return r.Running && r.State == kube.ReplicaGood }):
			return ""
		case !detaching:
			return operator.LastReplica
		case slices.ContainsFunc(v.users, func(pod *kube.Pod) bool { return d.Moves(pod) != maybe.No }):
			return operator.MayReattach
		}
		return ""
	}
	// An empty replica does not count. One that is being rebuilt fails when its volume detaches, and then it does.
	if !here(func(r *kube.LonghornReplica) bool { return r.State != kube.ReplicaEmpty || detaching }) {
		return ""
	}
	if policy == evictIfLast {
		return s.evictionReason(v, 1, d)
	}
	return operator.LastReplica
}

// evictionReason is for a volume whose replicas Longhorn moves by itself, which takes a copy to read and so many spare nodes.
func (s *System) evictionReason(v *Volume, needed int, d operator.Drain) operator.Reason {
	spares := map[string]bool{}
	for _, b := range s.budgets {
		if node := b.Selector.Required("longhorn.io/node"); s.cluster.Spare(node, d) {
			spares[node] = true
		}
	}
	if len(spares) < needed || len(s.Copies(v)) == 0 {
		return operator.NoSpareNode
	}
	return operator.MustRebuild
}

// detaches reports whether a drain takes away every user of the volume. One with no user was attached by hand.
func (v *Volume) detaches() bool {
	return len(v.users) > 0 && !slices.ContainsFunc(v.users, func(pod *kube.Pod) bool {
		return pod.Pinned() || pod.Controller == kube.FixedNode
	})
}
