package pods

import (
	"cmp"
	"slices"
)

// findObstacles finds which of some pods fit nowhere. Those are no rivals, which
// takes hope from others that needed them, so it repeats until nothing changes.
func (s *simulation) findObstacles(replacements []*replacement) {
	for _, r := range replacements {
		r.obstacle = ""
	}
	for found, first := true, true; found; first = false {
		found = false
		for _, r := range replacements {
			if r.obstacle == "" && !r.unbounded && (first || r.attraction != nil || len(r.spreads) > 0) {
				r.obstacle = s.obstacle(r)
				found = found || r.obstacle != ""
			}
		}
	}
}

// bestCase returns the filters that look at other pods, with those of r.spreads and then resources last.
func (s *simulation) bestCase(r *replacement) []test {
	fits := func(attachments bool) func(nodeID) bool {
		return func(n nodeID) bool {
			return !slices.ContainsFunc(r.request.needs, func(need need) bool {
				return need.attachments == attachments && need.least > 0 && need.least > s.mostFree(need.dimension, n)
			})
		}
	}
	tests := []test{{Volume, fits(true)}}
	for _, e := range r.exclusions {
		if e.reason == Ports && r.isGame {
			continue // its operator may give the next one other ports
		}
		taken := e.topology.tally(e.pods, s.lasts)
		tests = append(tests, test{e.reason, func(n nodeID) bool { return taken.in(e.topology.domainOf[n]) == 0 }})
	}
	if r.attraction != nil {
		tests = append(tests, test{PodAffinity, s.mayAttract(r)})
	}
	for i := range r.spreads {
		tests = append(tests, test{Spread, s.maySpread(r, &r.spreads[i])})
	}
	return append(tests, test{Resources, fits(false)})
}

// obstacle returns why no node passes in the best case, or "" if one does.
func (s *simulation) obstacle(r *replacement) Reason {
	// A pod that may be bound to a node that goes is not pending, though it gains nothing.
	if len(r.candidates.futile) > 0 {
		return ""
	}
	if len(r.candidates.nodes) == 0 {
		return s.whyNone(r.candidates)
	}
	tests := s.bestCase(r)
	// A constraint that refuses every domain spares a look at every node.
	for i, c := range r.spreads {
		at := len(tests) - 1 - len(r.spreads) + i
		if !slices.ContainsFunc(r.candidates.divide(c.topology).areas, func(a area) bool { return tests[at].passes(a.nodes[0]) }) {
			return cmp.Or(whyNonePasses(r.candidates.nodes, tests[:at]), Spread)
		}
	}
	return whyNonePasses(r.candidates.nodes, tests)
}

// lacks returns the resources that are missing on the node that misses the fewest.
func (s *simulation) lacks(r *replacement) []string {
	var fewest []string
	tests := s.bestCase(r)
	for _, n := range r.candidates.nodes {
		if firstFailure(tests, n) != len(tests)-1 {
			continue
		}
		var names []string
		for _, need := range r.request.needs {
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
