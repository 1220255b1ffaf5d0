package pods

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// dimension is something that a node has an amount of.
type dimension struct {
	dimensionName
	supply
	// freeBelow is that without the pods that are terminating, or below some priority.
	freeBelow map[int32][]float64
}

type dimensionName struct {
	name        string // of a resource, or of a CSI driver
	attachments bool
}

// need is how much a pod takes of a dimension, at most and at least.
type need struct {
	*dimension
	most, least float64
}

// request is all that a pod takes of a node.
type request struct {
	needs []need
	// rounded is no smaller, and the same for many requests, so that they can share an answer.
	rounded *request
}

type requestCache struct {
	byDemand map[*kube.Demand]*request
	byNeeds  map[string]*request
}

func newRequestCache() requestCache {
	return requestCache{byDemand: map[*kube.Demand]*request{}, byNeeds: map[string]*request{}}
}

func (c *Cluster) dimension(name dimensionName) *dimension {
	if d := c.dimensions[name]; d != nil {
		return d
	}
	d := &dimension{dimensionName: name, supply: newSupply(c.free(name, func(*pod) bool { return true })), freeBelow: map[int32][]float64{}}
	c.dimensions[name] = d
	return d
}

// mostFree returns the most that a node can come to have free.
func (s *simulation) mostFree(d *dimension, n nodeID) float64 {
	free := d.freeBelow[s.victimsBelow]
	if free == nil {
		free = s.free(d.dimensionName, func(p *pod) bool { return !p.terminating && !s.mayBeVictim(p) })
		d.freeBelow[s.victimsBelow] = free
	}
	return free[n]
}

func (c *Cluster) free(d dimensionName, holds func(*pod) bool) []float64 {
	free := make([]float64, len(c.nodes))
	for i := range c.nodes {
		free[i] = c.freeOn(&c.nodes[i], d, holds)
	}
	return free
}

// freeOn is the node's side of the NodeResourcesFit filter, counting the pods that holds accepts.
func (c *Cluster) freeOn(n *node, d dimensionName, holds func(*pod) bool) float64 {
	if d.attachments {
		return c.freeAttachments(n, d.name, holds)
	}
	free := n.Allocatable.Get(d.name).Value - n.Allocation.Requests.Get(d.name).Value
	if d.name == kube.Pods {
		free -= float64(len(n.pods))
	}
	for _, p := range n.pods {
		if !holds(p) {
			free += p.Requests.Get(d.name).Value
			if d.name == kube.Pods {
				free++
			}
		}
	}
	return free
}

// request is the pod's side. A resource of which it asks nothing is not checked.
func (c *Cluster) request(p *pod) *request {
	if p.request != nil {
		return p.request
	}
	r := c.requests.byDemand[p.Demand]
	if r == nil {
		needs := []need{{c.dimension(dimensionName{name: kube.Pods}), 1, 1}}
		for _, a := range p.SpecRequests {
			if a.Value > 0 {
				needs = append(needs, need{c.dimension(dimensionName{name: a.Name}), a.Value, a.Value})
			}
		}
		r = c.shareRequest(needs)
		c.requests.byDemand[p.Demand] = r
	}
	if attachments := c.attachments(p); attachments != nil {
		r = c.shareRequest(slices.Concat(r.needs, attachments))
	}
	p.request = r
	return r
}

func (c *Cluster) shareRequest(needs []need) *request {
	var key []byte
	for _, n := range needs {
		key = fmt.Appendf(key, "%p %d %d ", n.dimension, math.Float64bits(n.most), math.Float64bits(n.least))
	}
	if r := c.requests.byNeeds[string(key)]; r != nil {
		return r
	}
	r, rounded := &request{needs: needs}, make([]need, len(needs))
	for i, n := range needs {
		power := math.Exp2(math.Ceil(math.Log2(n.most)))
		rounded[i] = need{n.dimension, power, power}
	}
	c.requests.byNeeds[string(key)] = r
	r.rounded = c.shareRequest(rounded)
	return r
}

// of returns the most that the request takes of a dimension.
func (r *request) of(d *dimension) float64 {
	for _, n := range r.needs {
		if n.dimension == d {
			return n.most
		}
	}
	return 0
}

// servedByClaims reports whether a running pod has a resource that its own node
// does not offer, which must then come from a device class.
func (c *Cluster) servedByClaims(p *pod) bool {
	return p.node != noNode && slices.ContainsFunc(p.SpecRequests, func(a kube.Amount) bool {
		return a.Value > 0 && strings.Contains(a.Name, "/") && c.nodes[p.node].Allocatable.Get(a.Name).Value == 0
	})
}
