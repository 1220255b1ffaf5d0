package pods

// presence says whether a pod is still on its node.
type presence uint8

const (
	remains      presence = iota
	mayTerminate          // it remains or terminates
	mayRemain             // it remains or leaves
	terminates            // for ever, as on a dead node
	leaves
)

func (s *simulation) presenceOf(p *pod) presence {
	switch m := p.move; {
	case m != nil && m.presence == leaves && (s.midway || m.fitsNowhere() && m.governing() != nil):
		return mayRemain
	case m != nil:
		return m.presence
	case p.terminating && p.node != noNode && s.nodes[p.node].down:
		return terminates
	case p.terminating || s.mayBeVictim(p):
		return mayRemain
	}
	return remains
}

// lasts reports whether the pod is on its node in every order and at every
// moment. All filters but spread count one that is terminating.
func (s *simulation) lasts(p *pod) bool {
	presence := s.presenceOf(p)
	return presence != mayRemain && presence != leaves
}

// mayRemain reports whether it may still be there in the end.
func (s *simulation) mayRemain(p *pod) bool { return s.presenceOf(p) != leaves }

// keepsCounting and mayKeepCounting are those two for spread.
func (s *simulation) keepsCounting(p *pod) bool   { return s.presenceOf(p) == remains }
func (s *simulation) mayKeepCounting(p *pod) bool { return s.presenceOf(p) <= mayRemain }

func (m *move) fitsNowhere() bool { return m.replacement != nil && m.replacement.obstacle != "" }

// mayLand reports whether a pod like this one may yet be bound to some node.
func (s *simulation) mayLand(p *pod) bool {
	if p.move == nil {
		return s.mayBeVictim(p) && !p.terminating
	}
	return p.move.replaced && !p.move.fitsNowhere()
}

// rivalsAmong counts the pods that may turn up in any domain, but for one of r's own.
// That also covers a pod that stays where it is because its eviction is refused.
func (s *simulation) rivalsAmong(pods []*pod, r *replacement) int {
	rivals := 0
	for _, p := range pods {
		if p != r.first && s.mayLand(p) {
			rivals += 1 + p.followers()
		}
	}
	return rivals
}
