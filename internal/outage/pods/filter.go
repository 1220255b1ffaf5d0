package pods

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// nodeFilter is the filters that look at no other pod. Pods that have the same ones share it.
type nodeFilter struct {
	constraints *kube.Constraints // of one such pod
	spreadKeys  []*topology
	// passed says for each node how many of filterReasons it gets past.
	passed []uint8
	// reach says which nodes can use the pod's volumes, whatever else.
	reach []nodeID
}

// filterReasons are in the order of the filters. The last one that some node
// reaches is the reason, since mending it alone would do.
func filterReasons() [4]Reason { return [...]Reason{NodeAffinity, Taint, Volume, Spread} }

const passedAll = 4

type filterCache struct {
	keys  map[*kube.Constraints]string
	byKey map[string]*nodeFilter
}

func newFilterCache() filterCache {
	return filterCache{keys: map[*kube.Constraints]string{}, byKey: map[string]*nodeFilter{}}
}

func (c *Cluster) filter(constraints *kube.Constraints, volumes []*kube.Volume) *nodeFilter {
	key, known := c.filters.keys[constraints]
	if !known {
		key = fmt.Sprintf("%q %t %q %#v", constraints.NodeSelector, constraints.NodeAffinity == nil, constraints.NodeAffinity, constraints.Tolerations)
		for _, s := range constraints.Spread {
			key += strconv.Quote(s.TopologyKey)
		}
		c.filters.keys[constraints] = key
	}
	volumes = slices.DeleteFunc(slices.Clone(volumes), func(v *kube.Volume) bool { return v.NodeAffinity == nil && v.Zones == nil })
	for _, v := range volumes {
		key += fmt.Sprintf(" %q %q", v.NodeAffinity, v.Zones)
	}
	if c.filters.byKey[key] == nil {
		c.filters.byKey[key] = c.newFilter(constraints, volumes)
	}
	return c.filters.byKey[key]
}

func (c *Cluster) newFilter(constraints *kube.Constraints, volumes []*kube.Volume) *nodeFilter {
	f := &nodeFilter{constraints: constraints, passed: make([]uint8, len(c.nodes))}
	for _, s := range constraints.Spread {
		f.spreadKeys = append(f.spreadKeys, c.topology(s.TopologyKey))
	}
	for i := range c.nodes {
		n := &c.nodes[i]
		reaches := !slices.ContainsFunc(volumes, func(v *kube.Volume) bool { return !reachesVolume(v, n) })
		if reaches {
			f.reach = append(f.reach, nodeID(i))
		}
		results := []bool{matchesNodeAffinity(constraints, n), toleratesNode(constraints.Tolerations, n), reaches, f.hasSpreadKeys(nodeID(i)), false}
		f.passed[i] = uint8(slices.Index(results, false))
	}
	return f
}

func (f *nodeFilter) hasSpreadKeys(n nodeID) bool {
	return !slices.ContainsFunc(f.spreadKeys, func(t *topology) bool { return t.domainOf[n] == noDomain })
}

// area is some nodes that work and stay.
type area struct {
	nodes []nodeID // in order

	domains map[*topology]*division
}

// division is an area, divided by a topology.
type division struct {
	areas map[domainID]*area
	sizes []int // from the largest
}

func (a *area) has(n nodeID) bool {
	_, found := slices.BinarySearch(a.nodes, n)
	return found
}

func (a *area) divide(t *topology) *division {
	if d := a.domains[t]; d != nil {
		return d
	}
	d := &division{areas: map[domainID]*area{}}
	for _, n := range a.nodes {
		if domain := t.domainOf[n]; domain != noDomain {
			if d.areas[domain] == nil {
				d.areas[domain] = &area{}
			}
			d.areas[domain].nodes = append(d.areas[domain].nodes, n)
		}
	}
	for _, part := range d.areas {
		d.sizes = append(d.sizes, len(part.nodes))
	}
	slices.SortFunc(d.sizes, func(a, b int) int { return b - a })
	if a.domains == nil {
		a.domains = map[*topology]*division{}
	}
	a.domains[t] = d
	return d
}

// candidates are the nodes that pass a nodeFilter in one simulation.
type candidates struct {
	area
	filter *nodeFilter
	// futile are those that pass and are going or down. A pod that is bound there has not moved.
	futile []nodeID
	pinned bool // no node that stays can use the volumes
}

func (s *simulation) candidatesOf(f *nodeFilter) *candidates {
	if c := s.candidates[f]; c != nil {
		return c
	}
	c := &candidates{filter: f, pinned: len(f.reach) < len(s.nodes)}
	staysTolerated := toleratesGoing(f.constraints.Tolerations, s.mode)
	for _, n := range f.reach {
		c.pinned = c.pinned && s.going[n]
		switch {
		case f.passed[n] < passedAll || s.going[n] && !staysTolerated:
			continue
		case s.going[n] || s.nodes[n].down:
			c.futile = append(c.futile, n)
		default:
			c.nodes = append(c.nodes, n)
		}
	}
	s.candidates[f] = c
	return c
}

// whyNone returns the reason why there is no candidate.
func (s *simulation) whyNone(c *candidates) Reason {
	if c.pinned {
		return Volume
	}
	furthest := -1
	for n, passed := range c.filter.passed {
		if !s.going[n] && passed < passedAll {
			furthest = max(furthest, int(passed))
		}
	}
	if furthest < 0 {
		return Taint // every node is going
	}
	return filterReasons()[furthest]
}
