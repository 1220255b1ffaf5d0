package pods

import (
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// budget is a PodDisruptionBudget and the pods that it selects.
type budget struct {
	*kube.Budget
	pods []*pod
}

func (c *Cluster) indexBudgets() {
	budgets := c.source.Scheduling.Budgets
	for _, key := range slices.SortedFunc(maps.Keys(budgets), kube.Key.Compare) {
		groups := c.selectGroups(key.Namespace, budgets[key].Selector)
		b := &budget{Budget: budgets[key], pods: podsOf(groups)}
		for _, g := range groups {
			g.budgets = append(g.budgets, b)
		}
	}
}

// BudgetLoss is what the death of some nodes, which asks no budget, does to one.
type BudgetLoss struct {
	*kube.Budget
	Lost, Left int // healthy pods

	poolsHold bool
}

// Broken reports whether too few are left.
func (b BudgetLoss) Broken() bool { return !b.Stale && b.Left < b.DesiredHealthy && !b.poolsHold }

// BudgetLosses returns the budgets that have healthy pods on the nodes, by name. It leaves out those that an operator manages.
func (c *Cluster) BudgetLosses(nodes []int) []BudgetLoss {
	lost := map[*budget]int{}
	for _, n := range nodes {
		for _, p := range c.nodes[n].pods {
			if c.serves(p) {
				for _, b := range p.group.budgets {
					lost[b]++
				}
			}
		}
	}
	var losses []BudgetLoss
	for b, pods := range lost {
		if b.Operator == "" {
			losses = append(losses, BudgetLoss{Budget: b.Budget, Lost: pods, Left: c.healthy(b) - pods, poolsHold: c.poolsHold(b, nodes)})
		}
	}
	slices.SortFunc(losses, func(a, b BudgetLoss) int { return a.Compare(b.Key) })
	return losses
}

// poolsHold reports whether a budget is Strimzi's, and no pool alone would lack more pods than it allows.
// Strimzi keeps one budget over brokers and controllers, though Kafka serves while each of those has enough.
func (c *Cluster) poolsHold(b *budget, nodes []int) bool {
	lacking := map[kube.Workload]int{}
	for _, p := range b.pods {
		if !p.IsReplica() || p.Workload.Value().Kind != "StrimziPodSet" {
			return false
		}
		if pool := p.Workload.Value(); !c.serves(p) || slices.Contains(nodes, int(p.node)) {
			if lacking[pool]++; lacking[pool] > len(b.pods)-b.DesiredHealthy {
				return false
			}
		}
	}
	return true
}

// healthy counts anew, since a budget's status takes a minute to notice a dead node.
func (c *Cluster) healthy(b *budget) int {
	n := 0
	for _, p := range b.pods {
		if c.serves(p) {
			n++
		}
	}
	return n
}

// governing returns the budgets that the Eviction API asks about a pod.
func (m *move) governing() []*budget {
	// An operator changes its own budgets during a drain, so they are judged by its rules and not here.
	managed := !slices.ContainsFunc(m.group.budgets, func(b *budget) bool { return b.Operator == "" })
	if m.Terminating || m.Starting || managed {
		return nil
	}
	return m.group.budgets
}

// exempt reports whether a pod that is not Ready may go at no cost to its budget.
func (m *move) exempt(b *budget) bool {
	return !m.Ready && (b.EvictsUnhealthy || b.Healthy >= b.DesiredHealthy && b.DesiredHealthy > 0)
}

// evict is the pod's eviction, if no budget refuses it.
func (m *move) evict() {
	m.result.Fate, m.presence = Stays, leaves
	switch m.Controller {
	case kube.DaemonSet:
		m.presence = remains
	case kube.NoController:
		m.result.Fate, m.presence = Gone, mayRemain // only --force evicts it
	case kube.FixedNode:
		m.presence = mayRemain // it comes straight back
	case kube.ReplicaSet, kube.Job:
		m.replaced = !m.Terminating // or its replacement is already there
	default:
		m.replaced = true
	}
}

// queued reports whether a drain asks to evict the pod, and has not been refused for good.
func (s *simulation) queued(m *move) bool {
	return m.asked && !m.Pinned() && !s.dies(m.pod) && m.result.Fate != Refused
}

// refuseEvictions finds the pods that are refused from the start, and reports whether any is new.
func (s *simulation) refuseEvictions() (found bool) {
	exhausted := map[*budget]bool{}
	isExhausted := func(b *budget) bool {
		if _, known := exhausted[b]; !known {
			exhausted[b] = b.Failed || !b.Stale && b.Allowed <= 0 && !s.mayRecover(b)
		}
		return exhausted[b]
	}
	for _, m := range s.moves {
		budgets := m.governing()
		if s.queued(m) && (len(budgets) > 1 || len(budgets) == 1 && !m.exempt(budgets[0]) && isExhausted(budgets[0])) {
			m.result.Pinned = m.replaced && s.candidatesFor(m.pod).pinned
			m.refuse(budgets...)
			m.presence, m.replaced, found = remains, false, true
		}
	}
	return found
}

// mayRecover reports whether a budget may gain a healthy pod, from one that waits or is
// evicted at no cost. A pod that runs and is not Ready is taken to stay so.
func (s *simulation) mayRecover(b *budget) bool {
	return slices.ContainsFunc(b.pods, func(p *pod) bool {
		m := p.move
		if m == nil || s.serves(p) || !s.mayLand(p) && p.Controller != kube.FixedNode {
			return false
		}
		return !m.asked || s.dies(p) || m.governing() == nil || m.exempt(b)
	})
}

func (m *move) refuse(budgets ...*budget) {
	m.result = Forecast{Fate: Refused, Reason: Budget, Pinned: m.result.Pinned}
	for _, b := range budgets {
		m.result.Budgets = append(m.result.Budgets, b.Budget)
	}
}

// mayRefuse notes a budget that may keep the pod on its node, even if it would fit nowhere else.
func (m *move) mayRefuse(b *budget) {
	m.doubt(MayMove)
	m.result.Budgets = []*kube.Budget{b.Budget}
}

// lackBudget notes that a budget which is not known may do so.
func (m *move) lackBudget() {
	m.doubt(Unknown)
	m.result.Gap = GapBudgets
}

// queueEvictions follows each budget through the drain. It is a queue, which
// stalls once the pods that are not replaced have used up what it allows.
func (s *simulation) queueEvictions() {
	queues := map[*budget][]*move{}
	for _, m := range s.moves {
		if !s.queued(m) || m.Starting {
			continue
		}
		if s.source.Scheduling.Budgets == nil {
			m.lackBudget()
		}
		for _, b := range m.governing() {
			if m.Ready || !b.EvictsUnhealthy {
				queues[b] = append(queues[b], m)
			}
		}
	}
	for b, queue := range queues {
		s.queue(b, queue)
	}
}

func (s *simulation) queue(b *budget, queue []*move) {
	if b.Stale {
		for _, m := range queue {
			m.lackBudget()
		}
		return
	}
	// A pod that is preempted is not asked about, and takes from the budget all the same.
	victims := 0
	for _, p := range b.pods {
		if p.move == nil && s.serves(p) && s.mayBeVictim(p) {
			victims++
		}
	}
	var ready, stuck []*move
	unsure := victims
	for _, m := range queue {
		if !m.Ready {
			continue
		}
		ready = append(ready, m)
		if m.result.Fate == Pending || m.result.Fate == Gone {
			stuck = append(stuck, m)
		} else if m.result.Fate != Moves || m.Controller == kube.Job {
			unsure++
		}
	}
	allowed := min(b.Allowed, s.healthy(b)-b.DesiredHealthy)
	if len(stuck)+unsure < allowed {
		return
	}
	for _, m := range queue {
		// Evictions alone never leave fewer healthy pods than are desired.
		if !m.Ready && (allowed < victims || !m.exempt(b)) {
			m.mayRefuse(b)
		}
	}
	switch {
	case len(ready)+victims <= allowed:
		return
	case unsure == 0 && allowed == b.Allowed && !s.mayRecover(b):
		stall(b, ready, stuck, allowed)
	default:
		for _, m := range ready {
			m.mayRefuse(b)
		}
	}
}

// stall gives the fates in a queue with at least as many pods that are not replaced as the budget allows.
func stall(b *budget, ready, stuck []*move, allowed int) {
	alike := !slices.ContainsFunc(stuck, func(m *move) bool { return m.Workload != stuck[0].Workload || m.Controller == kube.NoController })
	for _, m := range ready {
		i := slices.Index(stuck, m)
		switch {
		case i < 0:
			m.mayRefuse(b) // it goes only if it is asked for in time
		case len(stuck) > allowed && !alike:
			m.refuse(b)
			m.result.Fate = MayMove
		case i >= allowed:
			m.refuse(b)
		}
	}
}
