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
func (s *simulation) shortage(r *replacement, known map[shortageKey][]string) []string {
	key := shortageKey{r.candidates, r.request}
	if names, ok := known[key]; ok {
		return names
	}
	var confined []rival
	within := map[*candidates]bool{}
	for _, other := range s.replacements {
		if !other.asked || other.obstacle != "" || other.unbounded || other.candidates.futile != nil {
			continue
		}
		c := other.candidates
		if _, ok := within[c]; !ok {
			within[c] = !slices.ContainsFunc(c.nodes, func(n nodeID) bool { return !r.candidates.has(n) })
		}
		if within[c] {
			confined = append(confined, rival{request: other.request, count: len(other.moves)})
		}
	}
	names := s.shortInSum(r, confined)
	if names == nil {
		names = s.shortInPlaces(r, confined)
	}
	known[key] = names
	return names
}

// shortInSum sets what the pods ask against all that is free.
func (s *simulation) shortInSum(r *replacement, confined []rival) (names []string) {
	asked := loadOf(confined)
	for _, need := range r.request.needs {
		free := 0.0
		for _, n := range r.candidates.nodes {
			free += max(s.mostFree(need.dimension, n), 0)
		}
		if !need.attachments && asked.amounts[need.dimension] > free {
			names = append(names, need.name)
		}
	}
	return names
}

// shortInPlaces sets the pods that are no smaller than this one against the places for such a pod.
func (s *simulation) shortInPlaces(r *replacement, confined []rival) []string {
	needs := slices.DeleteFunc(slices.Clone(r.request.needs), func(n need) bool { return n.attachments })
	large := 0.0
	for _, other := range confined {
		if !slices.ContainsFunc(needs, func(n need) bool { return other.request.of(n.dimension) < n.most }) {
			large += float64(other.count)
		}
	}
	var scarce []string
	for _, n := range r.candidates.nodes {
		places := func(need need) float64 { return math.Floor(max(s.mostFree(need.dimension, n), 0) / need.most) }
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
