package pods

import (
	"math"
	"slices"
)

// crowd is the evicted or lost pods that can go only to some of a set of nodes.
type crowd struct {
	load      load
	free      map[*dimension]float64 // on all those nodes
	shortages map[*request][]string
}

// shortage returns the resources of which there is too little for all the pods
// that must share this one's nodes. Each of them fits alone, and yet some will be left.
func (s *simulation) shortage(r *replacement) []string {
	if s.surelyKeepsANode(r, &r.candidates.area, nil, nil) {
		return nil
	}
	c := s.crowdOf(r.candidates)
	names, known := c.shortages[r.request]
	if !known {
		needs := slices.DeleteFunc(slices.Clone(r.request.needs), func(n need) bool { return n.attachments })
		names = s.shortInSum(c, r.candidates.nodes, needs)
		if names == nil {
			names = s.shortInPlaces(c, r.candidates.nodes, needs)
		}
		c.shortages[r.request] = names
	}
	return names
}

func (s *simulation) crowdOf(nodes *candidates) *crowd {
	if c := s.crowds[nodes]; c != nil {
		return c
	}
	c := &crowd{load: loadOf(nil), free: map[*dimension]float64{}, shortages: map[*request][]string{}}
	within := map[*candidates]bool{nodes: true}
	for _, other := range s.replacements {
		if !other.asked || other.obstacle != "" || other.unbounded || other.candidates.futile != nil {
			continue
		}
		if _, known := within[other.candidates]; !known {
			within[other.candidates] = !slices.ContainsFunc(other.candidates.nodes, func(n nodeID) bool { return !nodes.has(n) })
		}
		if within[other.candidates] {
			c.load.add(other.request, len(other.moves))
		}
	}
	s.crowds[nodes] = c
	return c
}

// shortInSum sets what the pods ask against all that is free.
func (s *simulation) shortInSum(c *crowd, nodes []nodeID, needs []need) (names []string) {
	for _, need := range needs {
		if _, known := c.free[need.dimension]; !known {
			sum := 0.0
			for _, n := range nodes {
				sum += max(s.mostFree(need.dimension, n), 0)
			}
			c.free[need.dimension] = sum
		}
		if c.load.amounts[need.dimension] > c.free[need.dimension] {
			names = append(names, need.name)
		}
	}
	return names
}

// shortInPlaces sets the pods that are no smaller than one against the places for such a pod.
func (s *simulation) shortInPlaces(c *crowd, nodes []nodeID, needs []need) (scarce []string) {
	large := 0.0
	for other, count := range c.load.counts {
		if !slices.ContainsFunc(needs, func(n need) bool { return other.of(n.dimension) < n.most }) {
			large += float64(count)
		}
	}
	for _, n := range nodes {
		fewest, name := math.Inf(1), ""
		for _, need := range needs {
			if places := math.Floor(max(s.mostFree(need.dimension, n), 0) / need.most); places < fewest {
				fewest, name = places, need.name
			}
		}
		large -= fewest
		if large <= 0 {
			return nil
		}
		if !slices.Contains(scarce, name) {
			scarce = append(scarce, name)
		}
	}
	slices.Sort(scarce)
	return scarce
}
