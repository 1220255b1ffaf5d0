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
func fillable(nodes []nodeID, r *request, l load) int {
	filled, costs := 0, make([]float64, len(nodes))
	for _, need := range r.needs {
		for i, n := range nodes {
			costs[i] = need.free[n] - need.most + 1 // amounts are whole numbers
		}
		filled += affordable(costs, l.amounts[need.dimension])
	}
	return min(filled, l.pods, len(nodes))
}

// fillableOneByOne is fillable, with only the rivals that can go to each node.
func (s *simulation) fillableOneByOne(m *move, nodes []nodeID) int {
	rivals := s.rivalsFor(m, nodes)
	var contested []nodeID
	var podsToFill []int
	for _, n := range nodes {
		here := slices.DeleteFunc(slices.Clone(rivals), func(r rival) bool { return !s.mayGoTo(r, n) })
		if pods, ok := fewestToFill(n, m.request, here); ok {
			contested, podsToFill = append(contested, n), append(podsToFill, pods)
		}
	}
	l := loadOf(s.rivalsFor(m, contested))
	return min(fillable(contested, m.request, l), affordable(podsToFill, l.pods))
}

func (s *simulation) mayGoTo(r rival, n nodeID) bool {
	return r.candidates.has(n) && !slices.ContainsFunc(r.request.needs, func(need need) bool {
		return need.least > 0 && need.least > s.mostFree(need.dimension, n)
	})
}

// rivalsFor returns those that may take room on some of the nodes. That leaves
// out the pod itself, and those that cannot share a node with it: a limit counts them.
func (s *simulation) rivalsFor(m *move, nodes []nodeID) []rival {
	apart := map[*move]bool{m: true}
	for _, e := range m.exclusions {
		if slices.ContainsFunc(nodes, func(n nodeID) bool { return e.topology.domainOf[n] == noDomain }) {
			continue
		}
		for _, p := range e.pods {
			if p.move != nil && p.move.replaced && p.move.obstacle == "" {
				apart[p.move] = true
			}
		}
	}
	fewer := map[rival]int{}
	for other := range apart {
		fewer[rival{candidates: other.candidates, request: other.request}]++
	}
	var rivals []rival
	for _, r := range s.rivals {
		if slices.ContainsFunc(nodes, func(n nodeID) bool { return s.mayGoTo(r, n) }) {
			r.count -= fewer[rival{candidates: r.candidates, request: r.request}]
			rivals = append(rivals, r)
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
