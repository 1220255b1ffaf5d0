package pods

import (
	"cmp"
	"slices"
	"sort"
)

type domainID = int32

const noDomain domainID = -1

// topology divides the nodes into domains, by the value of one label.
type topology struct {
	domainOf []domainID          // by node
	nodes    map[string][]nodeID // by value
	scratch  []domainID          // for tally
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

// tally is a number of pods for each domain that has any, in the order of the domains.
type tally []domainCount

type domainCount struct {
	domain domainID
	pods   int
}

// tally counts the pods that a test accepts.
func (t *topology) tally(pods []*pod, accepts func(*pod) bool) tally {
	domains := t.scratch[:0]
	for _, p := range pods {
		if domain := t.of(p); domain != noDomain && accepts(p) {
			domains = append(domains, domain)
		}
	}
	slices.Sort(domains)
	t.scratch = domains
	counts := make(tally, 0, min(len(domains), len(t.nodes)))
	for i, domain := range domains {
		if i == 0 || domain != domains[i-1] {
			counts = append(counts, domainCount{domain: domain})
		}
		counts[len(counts)-1].pods++
	}
	return counts
}

func (t tally) in(domain domainID) int {
	i := sort.Search(len(t), func(i int) bool { return t[i].domain >= domain })
	if i == len(t) || t[i].domain != domain {
		return 0
	}
	return t[i].pods
}

// area is some nodes.
type area struct {
	nodes []nodeID // in order

	divisions map[*topology]*division
}

// division is an area, divided by a topology.
type division struct {
	domains []domainID // in order
	areas   []area     // of each
	sizes   []int      // from the largest
}

func (a *area) has(n nodeID) bool {
	_, found := slices.BinarySearch(a.nodes, n)
	return found
}

func (a *area) divide(t *topology) *division {
	if d := a.divisions[t]; d != nil {
		return d
	}
	nodes := slices.DeleteFunc(slices.Clone(a.nodes), func(n nodeID) bool { return t.domainOf[n] == noDomain })
	slices.SortFunc(nodes, func(m, n nodeID) int { return cmp.Or(cmp.Compare(t.domainOf[m], t.domainOf[n]), cmp.Compare(m, n)) })
	most := min(len(nodes), len(t.nodes))
	d := &division{domains: make([]domainID, 0, most), areas: make([]area, 0, most), sizes: make([]int, 0, most)}
	for len(nodes) > 0 {
		domain, size := t.domainOf[nodes[0]], 1
		for size < len(nodes) && t.domainOf[nodes[size]] == domain {
			size++
		}
		d.domains, d.areas, d.sizes = append(d.domains, domain), append(d.areas, area{nodes: nodes[:size]}), append(d.sizes, size)
		nodes = nodes[size:]
	}
	slices.SortFunc(d.sizes, func(a, b int) int { return b - a })
	if a.divisions == nil {
		a.divisions = map[*topology]*division{}
	}
	a.divisions[t] = d
	return d
}
