package pods

import "slices"

// findObstacles finds the pods that fit nowhere. Those are no rivals, which
// takes hope from others that needed them, so it repeats until nothing changes.
func (s *simulation) findObstacles() {
	for _, m := range s.moves {
		m.obstacle = ""
	}
	for found := true; found; {
		found = false
		for _, m := range s.moves {
			if m.replaced && m.obstacle == "" && !m.unbounded {
				m.obstacle = s.obstacle(m)
				found = found || m.obstacle != ""
			}
		}
	}
}

type test struct {
	reason Reason
	passes func(nodeID) bool
}

// bestCase returns the filters that look at other pods, with resources last.
func (s *simulation) bestCase(m *move) []test {
	fits := func(attachments bool) func(nodeID) bool {
		return func(n nodeID) bool {
			return !slices.ContainsFunc(m.request.needs, func(need need) bool {
				return need.attachments == attachments && need.least > 0 && need.least > s.mostFree(need.dimension, n)
			})
		}
	}
	tests := []test{{Volume, fits(true)}}
	for _, e := range m.exclusions {
		taken := e.domains(s.lasts)
		tests = append(tests, test{e.reason, func(n nodeID) bool { return !taken[e.topology.domainOf[n]] }})
	}
	if m.attraction != nil {
		tests = append(tests, test{PodAffinity, s.mayAttract(m)})
	}
	for i := range m.spreads {
		tests = append(tests, test{Spread, s.maySpread(m, &m.spreads[i])})
	}
	return append(tests, test{Resources, fits(false)})
}

// domains returns those that hold a pod that counts accepts.
func (e exclusion) domains(counts func(*pod) bool) map[domainID]bool {
	taken := map[domainID]bool{}
	for _, p := range e.pods {
		if domain := e.topology.of(p); domain != noDomain && counts(p) {
			taken[domain] = true
		}
	}
	return taken
}

func firstFailure(tests []test, n nodeID) int {
	return slices.IndexFunc(tests, func(t test) bool { return !t.passes(n) })
}

// obstacle returns why no node passes in the best case, or "" if one does.
func (s *simulation) obstacle(m *move) Reason {
	// A pod that may be bound to a node that goes is not pending, though it gains nothing.
	if len(m.candidates.futile) > 0 {
		return ""
	}
	if len(m.candidates.nodes) == 0 {
		return s.whyNone(m.candidates)
	}
	tests, furthest := s.bestCase(m), 0
	for _, n := range m.candidates.nodes {
		failed := firstFailure(tests, n)
		if failed < 0 {
			return ""
		}
		furthest = max(furthest, failed)
	}
	return tests[furthest].reason
}

// mostFree returns the most that a node can come to have free.
func (s *simulation) mostFree(d *dimension, n nodeID) float64 {
	if s.victimsBelow <= s.lowestPriority {
		return d.freeSoon[n]
	}
	return s.freeOn(&s.nodes[n], d.dimensionName, s.lasts)
}

// lacks returns the resources that are missing on the node that misses the fewest.
func (s *simulation) lacks(m *move) []string {
	var fewest []string
	tests := s.bestCase(m)
	for _, n := range m.candidates.nodes {
		if firstFailure(tests, n) != len(tests)-1 {
			continue
		}
		var names []string
		for _, need := range m.request.needs {
			if !need.attachments && need.least > s.mostFree(need.dimension, n) {
				names = append(names, need.name)
			}
		}
		if fewest == nil || len(names) < len(fewest) {
			fewest = names
		}
	}
	return fewest
}
