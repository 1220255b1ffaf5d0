package pods

import (
	"cmp"
	"math"
	"slices"
)

type shortageKey struct {
	candidates *candidates
	request    *request
}

// shortage returns the resources of which there is too little for all the pods
// that must share this one's nodes. Each of them fits alone, and yet some will be left.
func (s *simulation) shortage(m *move, known map[shortageKey][]string) []string {
	key := shortageKey{m.candidates, m.request}
	if names, ok := known[key]; ok {
		return names
	}
	var confined []rival
	within := map[*candidates]bool{}
	for _, other := range s.moves {
		if !other.asked || !other.replaced || other.obstacle != "" || other.unbounded {
			continue
		}
		c := other.candidates
		if _, ok := within[c]; !ok {
			within[c] = !slices.ContainsFunc(c.nodes, func(n nodeID) bool { return !m.candidates.has(n) })
		}
		if within[c] {
			confined = append(confined, rival{request: other.request, count: 1})
		}
	}
	names := shortInSum(m, confined)
	if names == nil {
		names = shortInPlaces(m, confined)
	}
	known[key] = names
	return names
}

// shortInSum sets what the pods ask against all that is free.
func shortInSum(m *move, confined []rival) (names []string) {
	asked := loadOf(confined)
	for _, need := range m.request.needs {
		free := 0.0
		for _, n := range m.candidates.nodes {
			free += max(need.freeSoon[n], 0)
		}
		if !need.attachments && asked.amounts[need.dimension] > free && len(m.candidates.nodes) > 0 {
			names = append(names, need.name)
		}
	}
	return names
}

// shortInPlaces sets the pods that are no smaller than this one against the places for such a pod.
func shortInPlaces(m *move, confined []rival) []string {
	needs := slices.DeleteFunc(slices.Clone(m.request.needs), func(n need) bool { return n.attachments })
	large := 0.0
	for _, r := range confined {
		if !slices.ContainsFunc(needs, func(n need) bool { return r.request.of(n.dimension) < n.most }) {
			large++
		}
	}
	var scarce []string
	for _, n := range m.candidates.nodes {
		places := func(need need) float64 { return math.Floor(max(need.freeSoon[n], 0) / need.most) }
		least := slices.MinFunc(needs, func(a, b need) int { return cmp.Compare(places(a), places(b)) })
		large -= places(least)
		if !slices.Contains(scarce, least.name) {
			scarce = append(scarce, least.name)
		}
	}
	if large <= 0 {
		return nil
	}
	return scarce
}
