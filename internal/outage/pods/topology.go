package pods

import "slices"

type domainID = int32

const noDomain domainID = -1

// topology divides the nodes into domains, by the value of one label.
type topology struct {
	domainOf []domainID          // by node
	nodes    map[string][]nodeID // by value
}

func newTopology(nodes int, value func(node int) (string, bool)) *topology {
	t := &topology{domainOf: make([]domainID, nodes), nodes: map[string][]nodeID{}}
	for n := range t.domainOf {
		t.domainOf[n] = noDomain
		if name, ok := value(n); ok {
			t.nodes[name] = append(t.nodes[name], nodeID(n))
			t.domainOf[n] = t.nodes[name][0] // a domain is known by its first node
		}
	}
	return t
}

func (c *Cluster) topology(key string) *topology {
	if c.topologies[key] == nil {
		c.topologies[key] = newTopology(len(c.nodes), func(n int) (string, bool) { return c.nodes[n].Labels.Get(key) })
	}
	return c.topologies[key]
}

// of returns the domain that a pod is in.
func (t *topology) of(p *pod) domainID {
	if p.node == noNode {
		return noDomain
	}
	return t.domainOf[p.node]
}

// area is some nodes.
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
