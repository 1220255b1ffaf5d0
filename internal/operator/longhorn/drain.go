package longhorn

import (
	"maps"
	"slices"
	"sync"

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
func (s *System) Holds(planned operator.Drain) []operator.Hold {
	var holds []operator.Hold
	d := s.newDrain(planned)
	held := map[*Volume]bool{}
	for _, node := range slices.Sorted(maps.Keys(d.Nodes)) {
		budget := s.budgets[node]
		switch {
		case budget == nil, !s.cluster.Up(node):
			continue
		case s.Unread() != "":
			return []operator.Hold{{Reason: operator.NotRead, Budget: budget, Unread: s.Unread()}}
		case d.policy == "" && len(s.byNode[node]) > 0:
			return []operator.Hold{{Reason: operator.NotRead, Budget: budget, Unread: kube.PartLonghornSettings}}
		}
		for _, v := range s.byNode[node] {
			hold := s.holdOf(v, node, d)
			if hold.Reason != "" && !held[v] {
				hold.Budget, hold.Subject = budget, v.Subject()
				held[v] = true
				holds = append(holds, hold)
			}
		}
	}
	return holds
}

// drain is a drain, with what is the same for each of its volumes.
type drain struct {
	operator.Drain
	policy string
	spares func() int // how many spare nodes can take a replica
}

func (s *System) newDrain(d operator.Drain) drain {
	return drain{Drain: d, policy: s.policy(), spares: sync.OnceValue(func() (spares int) {
		for node := range s.budgets {
			if s.cluster.Spare(node, d) {
				spares++
			}
		}
		return spares
	})}
}

func (s *System) holdOf(v *Volume, node string, d drain) operator.Hold {
	if v.AttachedTo == node && !v.detaches() {
		return operator.Hold{Reason: operator.StaysAttached, Places: []string{node}}
	}
	return operator.Hold{Reason: s.replicaReason(v, node, d), Places: s.Copies(v)}
}

// replicaReason returns why the volume's replicas on a node do not meet the policy, or "".
func (s *System) replicaReason(v *Volume, node string, d drain) operator.Reason {
	here := func(match func(*kube.LonghornReplica) bool) bool {
		return slices.ContainsFunc(v.replicas, func(r *kube.LonghornReplica) bool { return r.Node == node && match(r) })
	}
	if d.policy == alwaysAllow || !here(func(*kube.LonghornReplica) bool { return true }) {
		return ""
	}
	if d.policy == evictAll {
		return s.evictionReason(v, v.Replicas, d)
	}
	if slices.ContainsFunc(s.Copies(v), func(other string) bool { return s.cluster.Spare(other, d.Drain) }) {
		return ""
	}
	detaching := d.Nodes[v.AttachedTo]
	if d.policy == allowIfStopped {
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
	if d.policy == evictIfLast {
		return s.evictionReason(v, 1, d)
	}
	return operator.LastReplica
}

// evictionReason is for a volume whose replicas Longhorn moves by itself, which takes a copy to read and so many spare nodes.
func (s *System) evictionReason(v *Volume, needed int, d drain) operator.Reason {
	if d.spares() < needed || len(s.Copies(v)) == 0 {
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
