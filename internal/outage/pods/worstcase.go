package pods

import (
	"maps"
	"slices"
)

// fewNodes is as many as are worth weighing one by one. Among more, sums over
// them all are close enough.
const fewNodes = 64

// limit is a filter that closes a domain once it has too many of certain pods.
type limit struct {
	topology *topology
	present  tally // such pods that may be there in the end
	rivals   int   // and those that may yet come
	allowed  int   // how many of them a domain can have and stay open
}

// spareIn returns how many more a domain can take. It is negative if the domain is closed.
func (l *limit) spareIn(domain domainID) int { return l.allowed - l.present.in(domain) }

// closes returns the most nodes of an area that the limit can come to refuse.
func (l *limit) closes(a *area) int {
	division, closed := a.divide(l.topology), 0
	empty := len(division.domains)
	var costs []int
	for _, count := range l.present {
		i, found := slices.BinarySearch(division.domains, count.domain)
		if !found {
			continue
		}
		empty--
		if count.pods > l.allowed {
			closed += len(division.areas[i].nodes)
		} else {
			costs = append(costs, l.allowed-count.pods+1)
		}
	}
	costs = append(costs, slices.Repeat([]int{l.allowed + 1}, min(empty, l.rivals))...)
	for _, size := range division.sizes[:affordable(costs, l.rivals)] {
		closed += size
	}
	return closed
}

// findCertain finds the pods that are left a node wherever the others go. The
// scheduler tries a pod again whenever something changes, so the end state decides.
func (s *simulation) findCertain() {
	indexes := map[rival]int{}
	s.rivals = nil
	for _, r := range s.replacements {
		if r.obstacle != "" {
			continue
		}
		key := rival{candidates: r.candidates, request: r.request}
		if _, known := indexes[key]; !known {
			indexes[key], s.rivals = len(s.rivals), append(s.rivals, key)
		}
		s.rivals[indexes[key]].count += len(r.moves)
	}
	if l := loadOf(s.rivals); s.margins == nil || l.pods != s.load.pods || !maps.Equal(l.amounts, s.load.amounts) {
		s.load, s.margins = l, map[marginKey]int{}
	}
	for _, r := range s.replacements {
		r.certain = r.obstacle == "" && !r.unbounded && s.safeFromVictims(r) && s.certain(r)
	}
}

func (s *simulation) certain(r *replacement) bool {
	var limits []limit
	for _, e := range r.exclusions {
		if s.midway && e.topology == s.allNodes {
			continue // no preemption gets round its own claim
		}
		limits = append(limits, limit{topology: e.topology, present: e.topology.tally(e.pods, s.mayRemain), rivals: s.rivalsAmong(e.pods, r)})
	}
	for i := range r.spreads {
		c := &r.spreads[i]
		limits = append(limits, s.spreadLimit(r, c, c.smallest(c.tally(s.keepsCounting))))
	}
	var accepts func(nodeID) bool
	if r.attraction != nil {
		accepts = s.surelyAttracts(r)
	}
	if s.surelyKeepsANode(r, &r.candidates.area, limits, accepts) {
		return true
	}
	for i := range r.spreads {
		at := len(limits) - len(r.spreads) + i
		if s.keepsADomain(r, &r.spreads[i], slices.Delete(slices.Clone(limits), at, at+1), accepts) {
			return true
		}
	}
	return s.keepsANode(r, &r.candidates.area, limits, accepts)
}

// hasRoomAnyway reports whether room is not what a pod's fate hangs on.
func (s *simulation) hasRoomAnyway(r *replacement) bool {
	if !s.safeFromVictims(r) {
		return false
	}
	if len(r.exclusions)+len(r.spreads) == 0 && r.attraction == nil {
		return false // there is nothing else for it to hang on
	}
	tests := s.bestCase(r)
	return s.keepsANode(r, &r.candidates.area, nil, func(n nodeID) bool { return firstFailure(tests, n) < 0 })
}

type marginKey struct {
	area    *area
	request *request
}

// surelyKeepsANode is the quick half of keepsANode. Its cost does not grow with
// the area, since many pods share the count of the nodes that keep room.
func (s *simulation) surelyKeepsANode(r *replacement, a *area, limits []limit, accepts func(nodeID) bool) bool {
	if accepts != nil {
		return false
	}
	key := marginKey{a, r.request.rounded}
	margin, known := s.margins[key]
	if !known {
		nodes := slices.DeleteFunc(slices.Clone(a.nodes), func(n nodeID) bool { return !key.request.fitsNow(n) })
		margin = len(nodes) - fillable(nodes, key.request, s.load)
		s.margins[key] = margin
	}
	for i := range limits {
		margin -= limits[i].closes(a)
	}
	return margin > 0
}

// keepsANode reports whether the rivals are too few, or too small, to close
// every node of an area to the pod. Accepts is nil, or a further filter.
func (s *simulation) keepsANode(r *replacement, a *area, limits []limit, accepts func(nodeID) bool) bool {
	if s.surelyKeepsANode(r, a, limits, accepts) {
		return true
	}
	open := &area{nodes: slices.DeleteFunc(slices.Clone(a.nodes), func(n nodeID) bool {
		return !r.request.fitsNow(n) || accepts != nil && !accepts(n) ||
			slices.ContainsFunc(limits, func(l limit) bool { return l.spareIn(l.topology.domainOf[n]) < 0 })
	})}
	left := len(open.nodes)
	for i := range limits {
		left -= limits[i].closes(open)
	}
	switch {
	case left <= 0:
		return false
	case len(open.nodes) > fewNodes:
		return left > fillable(open.nodes, r.request, s.load)
	}
	return left > s.fillableOneByOne(r, open.nodes)
}
