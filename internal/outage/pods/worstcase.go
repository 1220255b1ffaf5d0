package pods

import "slices"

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

// findRivals finds the pods that may take room.
func (s *simulation) findRivals() {
	indexes := map[rival]int{}
	s.rivals = nil
	add := func(c *candidates, r *request, count int) {
		key := rival{candidates: c, request: r}
		if _, known := indexes[key]; !known {
			indexes[key], s.rivals = len(s.rivals), append(s.rivals, key)
		}
		s.rivals[indexes[key]].count += count
	}
	for _, r := range s.replacements {
		if r.obstacle != "" {
			continue
		}
		add(r.candidates, r.request, len(r.moves))
		for _, m := range r.moves {
			if count := m.followers(); count > 0 {
				add(s.candidatesOf(r.candidates.filter, s.reach(nil)), r.request, count) // their volumes are their own
			}
		}
	}
	s.room, s.roomAmongVictims = newRoom(loadOf(s.rivals), nil), nil
}

// certain reports whether each of r's pods is left a node wherever the others go. The
// scheduler tries a pod again whenever something changes, so the end state decides.
func (s *simulation) certain(r *replacement) bool {
	if r.obstacle != "" || r.unbounded {
		return false
	}
	limits, accepts := s.worstCase(r)
	if s.surelyKeepsANode(r, &r.candidates.area, limits, accepts) {
		return true
	}
	if s.yieldsToVictims(r) && len(r.candidates.nodes) > fewNodes {
		return false // a closer look at most pods costs much, and with such a load gains little
	}
	for i := range r.spreads {
		if s.keepsADomain(r, &r.spreads[i], slices.Concat(limits[:i], limits[i+1:]), accepts) {
			return true
		}
	}
	return s.keepsANode(r, &r.candidates.area, limits, accepts)
}

// worstCase returns the filters that look at other pods, but for resources. The
// first limits are those of r.spreads. Accepts is nil unless the pod has affinity.
func (s *simulation) worstCase(r *replacement) (limits []limit, accepts func(nodeID) bool) {
	for i := range r.spreads {
		c := &r.spreads[i]
		limits = append(limits, s.spreadLimit(r, c, c.smallest(c.tally(s.keepsCounting))))
	}
	for _, e := range r.exclusions {
		if s.midway && e.topology == s.allNodes {
			continue // no preemption gets round its own claim
		}
		limits = append(limits, limit{topology: e.topology, present: e.topology.tally(e.pods, s.mayRemain), rivals: s.rivalsAmong(e.pods, r)})
	}
	if r.attraction != nil {
		accepts = s.surelyAttracts(r)
	}
	return limits, accepts
}

// hasRoomAnyway reports whether room is not what a pod's fate hangs on.
func (s *simulation) hasRoomAnyway(r *replacement) bool {
	if s.yieldsToVictims(r) {
		return false
	}
	if len(r.exclusions)+len(r.spreads) == 0 && r.attraction == nil {
		return false // there is nothing else for it to hang on
	}
	tests := s.bestCase(r)
	return s.keepsANode(r, &r.candidates.area, nil, func(n nodeID) bool { return firstFailure(tests, n) < 0 })
}

// surelyKeepsANode is the quick half of keepsANode. Its cost does not grow with
// the area, since many pods share the count of the nodes that keep room.
func (s *simulation) surelyKeepsANode(r *replacement, a *area, limits []limit, accepts func(nodeID) bool) bool {
	if accepts != nil {
		return false
	}
	margin := s.roomFor(r).margin(a, r.request)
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
	room := s.roomFor(r)
	open := &area{nodes: slices.DeleteFunc(room.fitting(a.nodes, r.request), func(n nodeID) bool {
		return accepts != nil && !accepts(n) ||
			slices.ContainsFunc(limits, func(l limit) bool { return l.spareIn(l.topology.domainOf[n]) < 0 })
	})}
	left := len(open.nodes)
	for i := range limits {
		left -= limits[i].closes(open)
	}
	switch {
	case left <= 0:
		return false
	case len(open.nodes) > fewNodes || s.yieldsToVictims(r):
		return left > room.fillable(open.nodes, r.request)
	}
	return left > s.fillableOneByOne(r, open.nodes)
}
