package pods

// presence says whether a pod is still on its node.
type presence uint8

const (
	remains presence = iota
	mayRemain
	terminates // for ever, as on a dead node
	leaves
)

func (s *simulation) presenceOf(p *pod) presence {
	switch {
	case p.move != nil:
		return p.move.presence
	case p.Terminating && p.node != noNode && s.nodes[p.node].down:
		return terminates
	case p.Terminating || p.Constraints.Priority < s.victimsBelow:
		return mayRemain
	}
	return remains
}

// lasts reports whether the pod is on its node in every order and at every
// moment. All filters but spread count one that is terminating.
func (s *simulation) lasts(p *pod) bool {
	return s.presenceOf(p) == remains || s.presenceOf(p) == terminates
}

// mayRemain reports whether it may still be there in the end.
func (s *simulation) mayRemain(p *pod) bool { return s.presenceOf(p) != leaves }

// keepsCounting and mayKeepCounting are those two for spread.
func (s *simulation) keepsCounting(p *pod) bool   { return s.presenceOf(p) == remains }
func (s *simulation) mayKeepCounting(p *pod) bool { return s.presenceOf(p) <= mayRemain }

// rivalsAmong counts the pods, other than m's, that may turn up in any domain.
// That covers one whose eviction may be refused, and one that is preempted.
func (s *simulation) rivalsAmong(pods []*pod, m *move) int {
	rivals := 0
	for _, p := range pods {
		if p.move == nil && p.Constraints.Priority < s.victimsBelow && !p.Terminating {
			rivals++
		}
		if other := p.move; other != nil && other != m && other.replaced && (other.obstacle == "" || s.mode == Drain && len(p.group.budgets) > 0) {
			rivals++
		}
	}
	return rivals
}
