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

// load is some requests, and their sum.
type load struct {
	counts  map[*request]int
	pods    int
	amounts map[*dimension]float64
}

func loadOf(rivals []rival) load {
	l := load{counts: map[*request]int{}, amounts: map[*dimension]float64{}}
	for _, r := range rivals {
		l.add(r.request, r.count)
	}
	return l
}

func (l *load) add(r *request, count int) {
	l.counts[r] += count
	l.pods += count
	for _, need := range r.needs {
		l.amounts[need.dimension] += float64(count) * need.most
	}
}

// supply is what each node has free of a dimension.
type supply struct {
	free []float64
	mean float64 // of the nodes that have a limit; at least 1
}

func newSupply(free []float64) supply {
	sum, nodes := 0.0, 0.0
	for _, amount := range free {
		if amount > 0 && !math.IsInf(amount, 1) {
			sum, nodes = sum+amount, nodes+1
		}
	}
	return supply{free, max(sum/max(nodes, 1), 1)}
}

// room is what the nodes have free, and the load that may come to take it.
type room struct {
	load     load
	supplies map[*dimension]supply // those that are not as they are now

	margins map[marginKey]int
	weights map[*request]float64
}

type marginKey struct {
	area    *area
	request *request
}

func newRoom(l load, supplies map[*dimension]supply) *room {
	return &room{load: l, supplies: supplies, margins: map[marginKey]int{}, weights: map[*request]float64{}}
}

func (r *room) supplyOf(d *dimension) supply {
	if s, changed := r.supplies[d]; changed {
		return s
	}
	return d.supply
}

// fitting returns the nodes that have room for a request before the load comes.
func (r *room) fitting(nodes []nodeID, request *request) []nodeID {
	nodes = slices.Clone(nodes)
	for _, need := range request.needs {
		free := r.supplyOf(need.dimension).free
		nodes = slices.DeleteFunc(nodes, func(n nodeID) bool { return need.most > free[n] })
	}
	return nodes
}

// margin returns how many nodes of an area keep room for a request, at least.
func (r *room) margin(a *area, request *request) int {
	key := marginKey{a, request.rounded}
	margin, known := r.margins[key]
	if !known {
		nodes := r.fitting(a.nodes, key.request)
		margin = len(nodes) - r.fillable(nodes, key.request)
		r.margins[key] = margin
	}
	return margin
}

// fillable returns the most nodes that the load can leave too full for a request.
// It is bounded by the load's amount of each dimension, and by its weight.
func (r *room) fillable(nodes []nodeID, request *request) int {
	byDimension, dimensions := 0, 0
	weights := slices.Repeat([]float64{math.Inf(1)}, len(nodes)) // the least that fills each
	costs := make([]float64, 0, len(nodes))
	for _, need := range request.needs {
		amount, supply := r.load.amounts[need.dimension], r.supplyOf(need.dimension)
		costs = costs[:0]
		for i, n := range nodes {
			if cost := supply.free[n] - need.most + 1; cost <= amount { // amounts are whole numbers
				costs, weights[i] = append(costs, cost), min(weights[i], cost/supply.mean)
			}
		}
		if len(costs) > 0 {
			byDimension, dimensions = byDimension+affordable(costs, amount), dimensions+1
		}
	}
	if dimensions <= 1 {
		return min(byDimension, r.load.pods)
	}
	return min(byDimension, r.load.pods, affordable(weights, r.weight(request.rounded)))
}

// weight sums up the load in one number, since a pod cannot take CPU on one node and memory on
// another. A pod weighs its largest share of a mean node, in the dimensions that a request needs.
func (r *room) weight(request *request) float64 {
	const roundingError = 1e-9
	if _, known := r.weights[request]; !known {
		means := make([]float64, len(request.needs))
		for i, need := range request.needs {
			means[i] = r.supplyOf(need.dimension).mean
		}
		sum := 0.0
		for other, count := range r.load.counts {
			share := 0.0
			for i, need := range request.needs {
				share = max(share, other.of(need.dimension)/means[i])
			}
			sum += float64(count) * share
		}
		r.weights[request] = sum * (1 + roundingError)
	}
	return r.weights[request]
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
	near := newRoom(loadOf(s.rivalsFor(r, contested)), nil)
	return min(near.fillable(contested, r.request), affordable(podsToFill, near.load.pods))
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
