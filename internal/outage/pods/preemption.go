package pods

import (
	"cmp"
	"math"
	"slices"
)

// highestPreemptor returns the priority of the highest pod that may come to
// preempt another. Which pods it would choose depends on scores and timing.
func (s *simulation) highestPreemptor() int32 {
	var hopeful []*move
	for _, m := range s.moves {
		// Spread can turn a pod away until its siblings have gone, and so make it preempt.
		waits := !m.certain || slices.ContainsFunc(m.spreads, func(c spread) bool { return s.rivalsAmong(c.matching, m) > 0 })
		if m.replaced && waits && !m.Constraints.NeverPreempts && m.Constraints.Priority > s.lowestPriority {
			hopeful = append(hopeful, m)
		}
	}
	slices.SortFunc(hopeful, func(a, b *move) int { return cmp.Compare(b.Constraints.Priority, a.Constraints.Priority) })
	for _, m := range hopeful {
		if s.mayPreempt(m) {
			return m.Constraints.Priority
		}
	}
	return math.MinInt32
}

// mayPreempt reports whether some node would take the pod without its lower
// pods, and has or may get one.
func (s *simulation) mayPreempt(m *move) bool {
	defer func(before int32) { s.victimsBelow = before }(s.victimsBelow)
	s.victimsBelow = m.Constraints.Priority
	lower := func(p pod) bool { return p.Constraints.Priority < s.victimsBelow }
	tests := s.bestCase(m)
	return slices.ContainsFunc(slices.Concat(m.candidates.nodes, m.candidates.futile), func(n nodeID) bool {
		hasVictim := slices.ContainsFunc(s.nodes[n].pods, lower) || slices.ContainsFunc(s.moves, func(other *move) bool {
			return other.replaced && other.obstacle == "" && lower(*other.pod) && other.candidates.has(n)
		})
		return hasVictim && (m.unbounded || s.going[n] || firstFailure(tests, n) < 0)
	})
}

// safeFromVictims reports whether a pod can neither be preempted, nor lose its
// node for good to one that was.
func (s *simulation) safeFromVictims(m *move) bool {
	return s.victimsBelow == math.MinInt32 || m.Constraints.Priority >= s.victimsBelow && !m.Constraints.NeverPreempts
}
