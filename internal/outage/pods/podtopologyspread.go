package pods

import (
	"math"
	"slices"
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// spread is one constraint of the PodTopologySpread filter.
type spread struct {
	*kube.Spread
	*domains
	matching []*pod
	self     int // 1 if the pod matches its own selector
}

// domains are those that count for a constraint. A node that is going stays one,
// unless the constraint honors taints.
type domains struct {
	topology *topology
	eligible []bool // by node
	count    int
	closed   map[domainID]bool // those with no node that the pod could be bound to
}

type domainsKey struct {
	filter                      *nodeFilter
	topologyKey                 string
	ignoreAffinity, honorTaints bool
}

func (s *simulation) spreads(p *pod) []spread {
	spreads := make([]spread, len(p.Constraints.Spread))
	for i := range spreads {
		constraint := &p.Constraints.Spread[i]
		spreads[i] = spread{Spread: constraint, domains: s.domainsOf(s.filter(p.Constraints), constraint)}
		selector := constraint.Selector
		for _, key := range constraint.MatchLabelKeys {
			if value, ok := p.Labels.Get(key); ok && selector != nil {
				same := kube.Requirement{Key: key, Operator: kube.In, Values: []string{value}}
				selector = &kube.Selector{Requirements: append(slices.Clip(selector.Requirements), same)}
			}
		}
		if selector.Matches(p.Labels) {
			spreads[i].self = 1
		}
		// An empty selector matches the pod itself, and yet counts no other.
		if selector != nil && len(selector.Requirements) > 0 {
			spreads[i].matching = podsOf(s.selectGroups(p.Namespace, selector))
		}
	}
	return spreads
}

func (s *simulation) domainsOf(f *nodeFilter, constraint *kube.Spread) *domains {
	key := domainsKey{f, constraint.TopologyKey, constraint.IgnoreAffinity, constraint.HonorTaints}
	if d := s.domains[key]; d != nil {
		return d
	}
	d := &domains{topology: s.topology(constraint.TopologyKey), eligible: make([]bool, len(s.nodes))}
	open := map[domainID]bool{}
	for n := range nodeID(len(s.nodes)) {
		tolerated := s.tolerates(f, n)
		d.eligible[n] = f.hasSpreadKeys(n) && (f.affine[n] || constraint.IgnoreAffinity) && (tolerated || !constraint.HonorTaints)
		if domain := d.topology.domainOf[n]; d.eligible[n] {
			open[domain] = open[domain] || f.affine[n] && tolerated
		}
	}
	d.count, d.closed = len(open), map[domainID]bool{}
	for domain, isOpen := range open {
		if !isOpen {
			d.closed[domain] = true
		}
	}
	s.domains[key] = d
	return d
}

// counts reports whether a matching pod counts where it is now.
func (c *spread) counts(p *pod) bool { return p.node != noNode && c.eligible[p.node] && !p.terminating }

// tally counts by domain the matching pods that a test accepts.
func (c *spread) tally(accepts func(*pod) bool) tally {
	return c.topology.tally(c.matching, func(p *pod) bool { return c.counts(p) && accepts(p) })
}

// smallest returns the least count of any domain.
func (c *spread) smallest(counts tally) int {
	if c.count < c.MinDomains || len(counts) < c.count || len(counts) == 0 {
		return 0
	}
	return slices.MinFunc(counts, func(a, b domainCount) int { return a.pods - b.pods }).pods
}

// maySpread returns a test for the nodes that pass in the best case: the pod's
// own domain is as empty as it can be, and the others as full.
func (s *simulation) maySpread(r *replacement, c *spread) func(nodeID) bool {
	floor, least := sync.OnceValue(func() int { return s.highestFloor(r, c) }), c.tally(s.keepsCounting)
	return func(n nodeID) bool {
		excess := least.in(c.topology.domainOf[n]) + c.self - c.MaxSkew
		return excess <= 0 || excess <= floor()
	}
}

// highestFloor returns the most that the emptiest domain can hold when one of r's pods is tried.
func (s *simulation) highestFloor(r *replacement, c *spread) int {
	if c.count < c.MinDomains {
		return 0
	}
	// The pods on nodes that go still count until their own turn comes.
	most, rivals := c.tally(func(*pod) bool { return true }), s.rivalsAmong(c.matching, r)
	// A domain that is closed to this pod gains none, unless a rival has other constraints.
	capped := !slices.ContainsFunc(c.matching, func(p *pod) bool {
		return s.mayLand(p) && p.Constraints != r.constraints && s.filter(p.Constraints) != r.candidates.filter
	})
	ceiling := func(domain domainID, pods int) int {
		if capped && c.closed[domain] {
			return pods
		}
		return pods + rivals
	}
	floor := c.smallest(most) + rivals
	for domain := range c.closed {
		floor = min(floor, ceiling(domain, most.in(domain)))
	}
	// By then the pod that it replaces has stopped counting.
	highest := 0
	for _, m := range r.moves {
		if c.self == 0 || len(c.matching) == 0 || !c.counts(m.pod) {
			return floor
		}
		domain := c.topology.of(m.pod)
		highest = max(highest, min(floor, ceiling(domain, most.in(domain)-1)))
	}
	return highest
}

// spreadLimit is the worst case, if no domain has fewer pods than floor.
func (s *simulation) spreadLimit(r *replacement, c *spread, floor int) limit {
	return limit{topology: c.topology, present: c.tally(s.mayKeepCounting), rivals: s.rivalsAmong(c.matching, r), allowed: c.MaxSkew + floor - c.self}
}

// keepsADomain is for when the rivals could pass the skew in every domain as it
// is now. They cannot unless some domain stays behind, since the emptiest always passes.
func (s *simulation) keepsADomain(r *replacement, c *spread, others []limit, accepts func(nodeID) bool) bool {
	division := r.candidates.divide(c.topology)
	if c.count < c.MinDomains || len(division.domains) > fewNodes {
		return false
	}
	least := c.tally(s.keepsCounting)
	now := c.smallest(least)
	for domain := range c.closed {
		if least.in(domain) == now {
			return false
		}
	}
	var open []domainID
	for i, domain := range division.domains {
		if s.keepsANode(r, &division.areas[i], others, accepts) {
			open = append(open, domain)
		}
	}
	if len(open) == c.count {
		return len(open) > 0
	}
	floor, behind := math.MaxInt32, c.count-len(open)
	for _, count := range least {
		if _, isOpen := slices.BinarySearch(open, count.domain); !isOpen {
			floor, behind = min(floor, count.pods), behind-1
		}
	}
	if behind > 0 {
		floor = 0
	}
	l, absorbed := s.spreadLimit(r, c, floor), 0
	for _, domain := range open {
		absorbed += max(l.spareIn(domain)+1, 0)
	}
	return absorbed > l.rivals
}
