package pods

import (
	"cmp"
	"math"
	"slices"
)

// rival is some pods that may be placed before any other.
type rival struct {
	candidates *candidates
	request    *request
	count      int
}

// load is the sum of some requests.
type load struct {
	pods    int
	amounts map[*dimension]float64
}

func loadOf(rivals []rival) load {
	l := load{amounts: map[*dimension]float64{}}
	for _, r := range rivals {
		l.pods += r.count
		for _, need := range r.request.needs {
			l.amounts[need.dimension] += float64(r.count) * need.most
		}
	}
	return l
}

// fillable returns the most nodes that a load can leave too full for a request.
// Filling a node takes a share of the load's amount of one dimension, and the shares of each add up to one.
func fillable(nodes []nodeID, r *request, l load) int {
	const roundingError = 1e-9
	byDimension, dimensions := 0, 0.0
	cheapest := slices.Repeat([]float64{math.Inf(1)}, len(nodes))
	shares := make([]float64, 0, len(nodes))
	for _, need := range r.needs {
		amount := l.amounts[need.dimension]
		shares = shares[:0]
		for i, n := range nodes {
			if cost := need.free[n] - need.most + 1; cost <= amount { // amounts are whole numbers
				shares, cheapest[i] = append(shares, cost/amount), min(cheapest[i], cost/amount)
			}
		}
		if len(shares) > 0 {
			byDimension, dimensions = byDimension+affordable(shares, 1+roundingError), dimensions+1
		}
	}
	if dimensions <= 1 {
		return min(byDimension, l.pods)
	}
	return min(byDimension, l.pods, affordable(cheapest, dimensions+roundingError))
}

// fillableOneByOne is fillable, with only the rivals that can go to each node.
func (s *simulation) fillableOneByOne(r *replacement, nodes []nodeID) int {
	rivals := s.rivalsFor(r, nodes)
	var contested []nodeID
	var podsToFill []int
	for _, n := range nodes {
		here := slices.DeleteFunc(slices.Clone(rivals), func(other rival) bool { return !s.mayGoTo(other, n) })
		if pods, ok := fewestToFill(n, r.request, here); ok {
			contested, podsToFill = append(contested, n), append(podsToFill, pods)
		}
	}
	l := loadOf(s.rivalsFor(r, contested))
	return min(fillable(contested, r.request, l), affordable(podsToFill, l.pods))
}

func (s *simulation) mayGoTo(r rival, n nodeID) bool {
	return r.candidates.has(n) && !slices.ContainsFunc(r.request.needs, func(need need) bool {
		return need.least > 0 && need.least > s.mostFree(need.dimension, n)
	})
}

// rivalsFor returns those that may take room on some of the nodes. That leaves
// out the pod itself, and those that cannot share a node with it: a limit counts them.
func (s *simulation) rivalsFor(r *replacement, nodes []nodeID) []rival {
	apart := map[*move]bool{r.first.move: true}
	for _, e := range r.exclusions {
		if slices.ContainsFunc(nodes, func(n nodeID) bool { return e.topology.domainOf[n] == noDomain }) {
			continue
		}
		for _, p := range e.pods {
			if p.move != nil && s.mayLand(p) {
				apart[p.move] = true
			}
		}
	}
	fewer := map[rival]int{}
	for m := range apart {
		fewer[rival{candidates: m.replacement.candidates, request: m.replacement.request}]++
	}
	var rivals []rival
	for _, other := range s.rivals {
		if slices.ContainsFunc(nodes, func(n nodeID) bool { return s.mayGoTo(other, n) }) {
			other.count -= fewer[rival{candidates: other.candidates, request: other.request}]
			rivals = append(rivals, other)
		}
	}
	return rivals
}

// fewestToFill returns the fewest rivals that leave a node too full for a request, if they can.
func fewestToFill(n nodeID, r *request, rivals []rival) (fewest int, ok bool) {
	fewest = math.MaxInt
	for _, need := range r.needs {
		slices.SortFunc(rivals, func(a, b rival) int { return cmp.Compare(b.request.of(need.dimension), a.request.of(need.dimension)) })
		slack, pods := need.free[n]-need.most, 0
		for _, rival := range rivals {
			each := rival.request.of(need.dimension)
			if all := each * float64(rival.count); all <= slack {
				slack, pods = slack-all, pods+rival.count
				continue
			}
			fewest = min(fewest, pods+int(slack/each)+1)
			break
		}
	}
	return fewest, fewest != math.MaxInt
}
