package pods

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// nodeFilter is the filters that look only at a pod's spec and a node. Pods that have the same ones share it.
type nodeFilter struct {
	constraints       *kube.Constraints // of one such pod
	affine, tolerated []bool            // by node
	spreadKeys        []*topology
}

type filterCache struct {
	byConstraints map[*kube.Constraints]*nodeFilter
	byKey         map[string]*nodeFilter
}

func newFilterCache() filterCache {
	return filterCache{byConstraints: map[*kube.Constraints]*nodeFilter{}, byKey: map[string]*nodeFilter{}}
}

func (c *Cluster) filter(constraints *kube.Constraints) *nodeFilter {
	if f := c.filters.byConstraints[constraints]; f != nil {
		return f
	}
	var spreadKeys []string
	for _, s := range constraints.Spread {
		spreadKeys = append(spreadKeys, s.TopologyKey)
	}
	key := fmt.Sprintf("%q %t %q %#v %q", constraints.NodeSelector, constraints.NodeAffinity == nil, constraints.NodeAffinity, constraints.Tolerations, spreadKeys)
	if c.filters.byKey[key] == nil {
		c.filters.byKey[key] = c.newFilter(constraints)
	}
	c.filters.byConstraints[constraints] = c.filters.byKey[key]
	return c.filters.byKey[key]
}

func (c *Cluster) newFilter(constraints *kube.Constraints) *nodeFilter {
	f := &nodeFilter{constraints: constraints, affine: make([]bool, len(c.nodes)), tolerated: make([]bool, len(c.nodes))}
	for _, s := range constraints.Spread {
		f.spreadKeys = append(f.spreadKeys, c.topology(s.TopologyKey))
	}
	for i := range c.nodes {
		f.affine[i], f.tolerated[i] = matchesNodeAffinity(constraints, &c.nodes[i]), toleratesNode(constraints.Tolerations, &c.nodes[i])
	}
	return f
}

func (f *nodeFilter) hasSpreadKeys(n nodeID) bool {
	return !slices.ContainsFunc(f.spreadKeys, func(t *topology) bool { return t.domainOf[n] == noDomain })
}

// tolerates adds the taints that the node gets if it goes.
func (s *simulation) tolerates(f *nodeFilter, n nodeID) bool {
	return f.tolerated[n] && (!s.going[n] || toleratesGoing(f.constraints.Tolerations, s.mode))
}

// candidates are the nodes that pass a nodeFilter and reach some volumes, in one simulation.
type candidates struct {
	candidatesKey
	area
	// futile are those that pass and are going or down. A pod that is bound there has not moved.
	futile []nodeID
	pinned bool // no node that stays can use the volumes
}

type candidatesKey struct {
	filter *nodeFilter
	reach  *reach
}

func (s *simulation) candidatesFor(p *pod) *candidates {
	if p.reach == nil {
		p.reach = s.reach(s.volumes(p))
	}
	return s.candidatesOf(s.filter(p.Constraints), p.reach)
}

func (s *simulation) candidatesOf(f *nodeFilter, r *reach) *candidates {
	key := candidatesKey{f, r}
	if c := s.candidates[key]; c != nil {
		return c
	}
	c := &candidates{candidatesKey: key, pinned: len(r.nodes) < len(s.nodes)}
	for _, n := range r.nodes {
		c.pinned = c.pinned && s.going[n]
		switch {
		case !f.affine[n] || !s.tolerates(f, n) || !f.hasSpreadKeys(n):
			continue
		case s.going[n] || s.nodes[n].down:
			c.futile = append(c.futile, n)
		default:
			c.nodes = append(c.nodes, n)
		}
	}
	s.candidates[key] = c
	return c
}

// whyNone returns the reason why there is no candidate.
func (s *simulation) whyNone(c *candidates) Reason {
	if c.pinned {
		return Volume
	}
	var staying []nodeID
	for n, going := range s.going {
		if !going {
			staying = append(staying, nodeID(n))
		}
	}
	if staying == nil {
		return Taint
	}
	return whyNonePasses(staying, []test{
		{NodeAffinity, func(n nodeID) bool { return c.filter.affine[n] }},
		{Taint, func(n nodeID) bool { return c.filter.tolerated[n] }},
		{Volume, c.reach.has},
		{Spread, c.filter.hasSpreadKeys},
	})
}

type test struct {
	reason Reason
	passes func(nodeID) bool
}

func firstFailure(tests []test, n nodeID) int {
	return slices.IndexFunc(tests, func(t test) bool { return !t.passes(n) })
}

// whyNonePasses returns "" if some node passes every test. Otherwise the reason is
// that of the last test that some node comes to, since those before it can be met.
func whyNonePasses(nodes []nodeID, tests []test) Reason {
	furthest := 0
	for _, n := range nodes {
		failed := firstFailure(tests, n)
		if failed < 0 {
			return ""
		}
		furthest = max(furthest, failed)
	}
	return tests[furthest].reason
}
