package pods

import (
	"cmp"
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
}

// Broken reports whether too few are left.
func (b BudgetLoss) Broken() bool { return !b.Stale && b.Left < b.DesiredHealthy }

// BudgetLosses returns the budgets that have healthy pods on the nodes, by name.
func (c *Cluster) BudgetLosses(nodes []int) []BudgetLoss {
	lost := map[*budget]int{}
	for _, n := range nodes {
		for i := range c.nodes[n].pods {
			if p := &c.nodes[n].pods[i]; c.serves(p) {
				for _, b := range p.group.budgets {
					lost[b]++
				}
			}
		}
	}
	var losses []BudgetLoss
	for b, pods := range lost {
		losses = append(losses, BudgetLoss{Budget: b.Budget, Lost: pods, Left: c.healthy(b) - pods})
	}
	slices.SortFunc(losses, func(a, b BudgetLoss) int { return a.Compare(b.Key) })
	return losses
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
	if m.Terminating || m.Starting {
		return nil
	}
	return m.group.budgets
}

// exempt reports whether a pod that is not Ready may go at no cost to its budget.
func (m *move) exempt(b *budget) bool {
	return !m.Ready && (b.EvictsUnhealthy || b.Healthy >= b.DesiredHealthy && b.DesiredHealthy > 0)
}

// evict is the first request of kubectl drain for the pod.
func (s *simulation) evict(m *move) {
	m.result.Fate = Stays
	if m.Pinned() {
		return
	}
	budgets := m.governing()
	if len(budgets) > 1 || len(budgets) == 1 && !m.exempt(budgets[0]) && s.exhausted(budgets[0]) {
		m.refuse(budgets...)
		return
	}
	m.presence = leaves
	switch m.Controller {
	case kube.NoController:
		m.result.Fate, m.presence = Gone, mayRemain
	case kube.FixedNode:
		m.presence = mayRemain // it comes straight back
	case kube.ReplicaSet, kube.Job:
		m.replaced = !m.Terminating // or its replacement is already there
	default:
		m.replaced = true
	}
}

// exhausted reports whether a budget allows nothing, and nothing is under way that would change that.
func (s *simulation) exhausted(b *budget) bool {
	return !b.Stale && b.Allowed <= 0 && !slices.ContainsFunc(b.pods, func(p *pod) bool {
		return p.move != nil && !p.Ready && (p.move.governing() == nil || p.move.exempt(b))
	})
}

func (m *move) refuse(budgets ...*budget) {
	m.result = Result{Pod: m.Pod, Fate: Refused, Reason: Budget, Pinned: m.result.Pinned}
	for _, b := range budgets {
		m.result.Budgets = append(m.result.Budgets, b.Budget)
	}
}

// queueEvictions follows each budget through the drain. It is a queue, which
// stalls once the pods that are not replaced have used up what it allows.
func (s *simulation) queueEvictions() {
	queues := map[*budget][]*move{}
	for _, m := range s.moves {
		if !m.asked || m.Pinned() || m.result.Fate == Refused || m.Starting || s.nodes[m.node].down {
			continue
		}
		if s.source.Scheduling.Budgets == nil {
			m.doubt(Unknown, GapBudgets)
		}
		for _, b := range m.governing() {
			queues[b] = append(queues[b], m)
		}
	}
	for b, queue := range queues {
		s.queue(b, queue)
	}
}

func (s *simulation) queue(b *budget, all []*move) {
	var stuck, waiting []*move
	unsure := 0
	for _, m := range all {
		if !m.Ready && b.EvictsUnhealthy {
			continue
		}
		waiting = append(waiting, m)
		switch {
		case m.Ready && (m.result.Fate == Pending || m.result.Fate == Gone):
			stuck = append(stuck, m)
		case m.Ready && (m.result.Fate != Moves || m.Controller == kube.Job):
			unsure++
		}
	}
	allowed := min(b.Allowed, s.healthy(b)-b.DesiredHealthy)
	// A pod that is preempted is not asked about, and takes from the budget all the same.
	steady := !slices.ContainsFunc(b.pods, func(p *pod) bool { return p.move == nil && s.presenceOf(p) != remains })
	// Pods that are not Ready now could become so, and give the budget more.
	exact := steady && allowed == b.Allowed && s.healthy(b) == len(b.pods)
	healthy := len(slices.DeleteFunc(slices.Clone(waiting), func(m *move) bool { return !m.Ready }))
	switch {
	case b.Stale:
		for _, m := range waiting {
			m.doubt(Unknown, GapBudgets)
		}
	case steady && (len(stuck)+unsure < allowed || healthy <= allowed && b.DesiredHealthy > 0 || healthy == len(waiting) && healthy <= allowed):
		return
	case exact && unsure == 0 && len(stuck) >= allowed:
		stall(b, waiting, stuck, allowed)
	default:
		for _, m := range waiting {
			if m.Ready || !steady || !m.exempt(b) || b.DesiredHealthy == 0 {
				m.doubt(MayMove, "")
			}
		}
	}
}

// stall gives the fates in a queue with at least as many pods that are not replaced as the budget allows.
func stall(b *budget, waiting, stuck []*move, allowed int) {
	alike := !slices.ContainsFunc(stuck, func(m *move) bool { return m.Workload != stuck[0].Workload || m.Controller == kube.NoController })
	for _, m := range waiting {
		i := slices.Index(stuck, m)
		switch {
		case i < 0:
			m.doubt(MayMove, "") // it goes only if it is asked for in time
		case len(stuck) > allowed && !alike:
			m.refuse(b)
			m.result.Fate = MayMove
		case i >= allowed:
			m.refuse(b)
		}
	}
}

// doubt withdraws the promise that a pod moves. The other fates stand: a pod
// that fits nowhere does not move, whether it is evicted or not.
func (m *move) doubt(fate Fate, gap Gap) {
	if m.result.Fate == Moves || m.result.Fate == MayMove {
		m.result.Fate, m.result.Gap = fate, cmp.Or(gap, m.result.Gap)
	}
}
