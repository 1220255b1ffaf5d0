package pods

import (
	"maps"
	"math"
	"slices"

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
	closed   []domainID // those with no node that the pod could be bound to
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
		spreads[i] = spread{Spread: constraint, domains: s.domainsOf(s.filter(p.Constraints, nil), constraint)}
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
	open, tolerations := map[domainID]bool{}, f.constraints.Tolerations
	for n := range s.nodes {
		tolerated := toleratesNode(tolerations, &s.nodes[n]) && (!s.going[n] || toleratesGoing(tolerations, s.mode))
		affine := f.passed[n] > 0
		d.eligible[n] = f.hasSpreadKeys(nodeID(n)) && (affine || constraint.IgnoreAffinity) && (tolerated || !constraint.HonorTaints)
		if domain := d.topology.domainOf[n]; d.eligible[n] {
			open[domain] = open[domain] || affine && tolerated
		}
	}
	d.count = len(open)
	for domain, isOpen := range open {
		if !isOpen {
			d.closed = append(d.closed, domain)
		}
	}
	s.domains[key] = d
	return d
}

// tally counts by domain the matching pods that counts accepts. Terminating ones never count.
func (c *spread) tally(counts func(*pod) bool) map[domainID]int {
	tally := map[domainID]int{}
	for _, p := range c.matching {
		if p.node != noNode && c.eligible[p.node] && !p.Terminating && counts(p) {
			tally[c.topology.of(p)]++
		}
	}
	return tally
}

// smallest returns the least count of any domain.
func (c *spread) smallest(tally map[domainID]int) int {
	if c.count < c.MinDomains || len(tally) < c.count || len(tally) == 0 {
		return 0
	}
	return slices.Min(slices.Collect(maps.Values(tally)))
}

// maySpread returns a test for the nodes that pass in the best case: the pod's
// own domain is as empty as it can be, and the others as full.
func (s *simulation) maySpread(m *move, c *spread) func(nodeID) bool {
	// The siblings on nodes that go still count until their own turn comes.
	most := c.tally(func(p *pod) bool { return p != m.pod })
	rivals := s.rivalsAmong(c.matching, m)
	floor := c.smallest(most) + rivals
	alike := !slices.ContainsFunc(c.matching, func(p *pod) bool {
		return p.move != nil && p.Constraints != m.Constraints && s.filter(p.Constraints, nil) != s.filter(m.Constraints, nil)
	})
	if alike {
		for _, domain := range c.closed {
			floor = min(floor, most[domain])
		}
	}
	if c.count < c.MinDomains {
		floor = 0
	}
	least := c.tally(s.keepsCounting)
	return func(n nodeID) bool { return least[c.topology.domainOf[n]]+c.self-floor <= c.MaxSkew }
}

// spreadLimit is the worst case, if no domain has fewer pods than floor.
func (s *simulation) spreadLimit(m *move, c *spread, floor int) limit {
	l := limit{topology: c.topology, rivals: s.rivalsAmong(c.matching, m), spare: c.tally(s.mayKeepCounting), usualSpare: c.MaxSkew + floor - c.self}
	for domain, pods := range l.spare {
		l.spare[domain] = l.usualSpare - pods
	}
	return l
}

// keepsADomain is for when the rivals could pass the skew in every domain as it
// is now. They cannot unless some domain stays behind, since the emptiest always passes.
func (s *simulation) keepsADomain(m *move, c *spread, others []limit, accepts func(nodeID) bool) bool {
	least := c.tally(s.keepsCounting)
	now := c.smallest(least)
	if c.count < c.MinDomains || slices.ContainsFunc(c.closed, func(domain domainID) bool { return least[domain] == now }) {
		return false
	}
	open := map[domainID]bool{}
	for domain, part := range m.candidates.divide(c.topology).areas {
		if s.keepsANode(m, part, others, accepts) {
			open[domain] = true
		}
	}
	if len(open) == c.count {
		return len(open) > 0
	}
	floor, behind := math.MaxInt32, c.count-len(open)
	for domain, pods := range least {
		if !open[domain] {
			floor, behind = min(floor, pods), behind-1
		}
	}
	if behind > 0 {
		floor = 0
	}
	l, absorbed := s.spreadLimit(m, c, floor), 0
	for domain := range open {
		absorbed += max(l.spareIn(domain)+1, 0)
	}
	return absorbed > l.rivals
}
