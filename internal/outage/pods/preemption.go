package pods

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// highestPreemptor returns the priority of the highest pod that may come to preempt
// another, if it is above victimsBelow. Which pods it would choose depends on scores and timing.
func (s *simulation) highestPreemptor() (priority int32, found bool) {
	entitled := slices.DeleteFunc(slices.Clone(s.replacements), func(r *replacement) bool {
		return r.neverPreempts || r.priority <= max(s.lowestPriority, s.victimsBelow)
	})
	slices.SortFunc(entitled, func(a, b *replacement) int { return cmp.Compare(b.priority, a.priority) })
	for _, r := range entitled {
		if s.mayBeTurnedAway(r) && s.mayPreempt(r) {
			return r.priority, true
		}
	}
	return 0, false
}

func (s *simulation) preempts() bool { return s.victimsBelow > math.MinInt32 }

func (s *simulation) mayBeVictim(p *pod) bool { return p.priority < s.victimsBelow }

// mayBeTurnedAway reports whether a pod may find no node at some moment. It
// then preempts, even if it would have had one a little later.
func (s *simulation) mayBeTurnedAway(r *replacement) bool {
	if s.preempts() || !s.certain(r) { // pods that are displaced may take its room
		return true
	}
	s.midway = true
	defer func() { s.midway = false }()
	return !s.certain(r)
}

// mayPreempt reports whether lower pods may be all that keeps the pod off some node.
func (s *simulation) mayPreempt(r *replacement) bool {
	displaced := s.preempts()
	defer func(before int32) { s.victimsBelow = before }(s.victimsBelow)
	s.victimsBelow = r.priority

	inTheWay := displaced || r.unbounded ||
		slices.ContainsFunc(r.exclusions, func(e exclusion) bool { return slices.ContainsFunc(e.pods, s.mayBeVictim) }) ||
		slices.ContainsFunc(r.spreads, func(c spread) bool { return slices.ContainsFunc(c.matching, s.mayBeVictim) })
	arrivals := slices.DeleteFunc(slices.Clone(s.replacements), func(other *replacement) bool { return other.obstacle != "" || other.priority >= r.priority })
	tests := s.bestCase(r)
	return slices.ContainsFunc(slices.Concat(r.candidates.nodes, r.candidates.futile), func(n nodeID) bool {
		mayBeFull := slices.ContainsFunc(r.request.needs, func(need need) bool { return need.most > need.free[n]-s.room.load.amounts[need.dimension] })
		if !inTheWay && !mayBeFull || !r.unbounded && !s.going[n] && firstFailure(tests, n) >= 0 {
			return false
		}
		return displaced || slices.ContainsFunc(s.nodes[n].pods, s.mayBeVictim) ||
			slices.ContainsFunc(arrivals, func(other *replacement) bool { return other.candidates.has(n) })
	})
}

// yieldsToVictims reports whether a pod may be preempted, or lose its node for good to one that was.
func (s *simulation) yieldsToVictims(r *replacement) bool {
	return s.preempts() && (r.priority < s.victimsBelow || r.neverPreempts)
}

func (s *simulation) roomFor(r *replacement) *room {
	if !s.yieldsToVictims(r) {
		return s.room
	}
	if s.roomAmongVictims == nil {
		s.roomAmongVictims = s.displaceVictims()
	}
	return s.roomAmongVictims
}

// displaceVictims returns the room if every pod that may be preempted is, and may go to any node.
func (s *simulation) displaceVictims() *room {
	if s.victims[s.victimsBelow] == nil {
		s.victims[s.victimsBelow] = s.liftVictims()
	}
	all := s.victims[s.victimsBelow]
	l := load{counts: maps.Clone(all.load.counts), pods: all.load.pods, amounts: maps.Clone(all.load.amounts)}
	for _, m := range s.moves {
		if s.isLifted(m.pod) {
			l.add(s.request(m.pod), -1) // it is a rival already, or takes no room
		}
	}
	for _, r := range s.rivals {
		l.add(r.request, r.count)
	}
	return newRoom(l, all.supplies)
}

func (s *simulation) isLifted(p *pod) bool {
	return p.node != noNode && !p.terminating && s.mayBeVictim(p)
}

// liftVictims returns the room that they leave, with them as its load. It is the same in every simulation.
func (s *simulation) liftVictims() *room {
	l, free := loadOf(nil), map[*dimension][]float64{}
	for n := range s.nodes {
		for _, p := range s.nodes[n].pods {
			if !s.isLifted(p) {
				continue
			}
			request := s.request(p)
			l.add(request, 1)
			for _, need := range request.needs {
				if free[need.dimension] == nil {
					free[need.dimension] = slices.Clone(need.free)
				}
				free[need.dimension][n] += need.least
			}
		}
	}
	supplies := map[*dimension]supply{}
	for d := range free {
		supplies[d] = newSupply(free[d])
	}
	return newRoom(l, supplies)
}
