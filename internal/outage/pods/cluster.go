package pods

import (
	"math"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// Cluster is a snapshot, indexed for any number of simulations. It fills its
// indexes as they are needed, and is not safe for concurrent use.
type Cluster struct {
	source  *kube.Snapshot
	nodes   []node
	waiting []*pod // those with no node, and those that a dead node is about to give up

	groups         []*group
	groupsByLabel  map[namespacedLabel][]*group
	groupsBySpace  map[string][]*group
	portUsers      map[kube.HostPort][]portUser // by protocol and port
	claimUsers     map[kube.Key][]*pod
	statefulSets   map[unique.Handle[kube.Workload]][]*pod
	lowestPriority int32

	topologies map[string]*topology
	eachNode   *topology // every node is a domain
	allNodes   *topology // all are in one
	filters    filterCache
	dimensions map[dimensionName]*dimension
	requests   requestCache
}

type nodeID = int32

const noNode nodeID = -1

type node struct {
	*kube.Node
	down bool // it is not Ready, or what it runs on is not
	pods []pod
}

type pod struct {
	*kube.Pod
	node  nodeID
	group *group

	// In the simulation that is under way; nil if nothing happens to the pod.
	move *move
}

// NewCluster indexes a snapshot that has nodes and pods. Up says which nodes work, by their index.
func NewCluster(source *kube.Snapshot, up func(node int) bool) *Cluster {
	c := &Cluster{
		source: source, nodes: make([]node, len(source.Nodes)), lowestPriority: math.MaxInt32,
		groupsByLabel: map[namespacedLabel][]*group{}, groupsBySpace: map[string][]*group{},
		portUsers: map[kube.HostPort][]portUser{}, claimUsers: map[kube.Key][]*pod{}, statefulSets: map[unique.Handle[kube.Workload]][]*pod{},
		topologies: map[string]*topology{}, dimensions: map[dimensionName]*dimension{},
		filters: newFilterCache(), requests: newRequestCache(),
	}
	groups := map[groupKey]*group{}
	for i := range c.nodes {
		n := &c.nodes[i]
		n.Node, n.down = &source.Nodes[i], !up(i)
		n.pods = c.index(n.Allocation.Pods, nodeID(i), groups)
		for j := range n.pods {
			if p := &n.pods[j]; n.down && !p.Terminating && replacedAfterLoss(p.Pod) {
				c.waiting = append(c.waiting, p)
			}
		}
	}
	unbound := c.index(source.Unscheduled.Pods, noNode, groups)
	for i := range unbound {
		if p := &unbound[i]; !p.Terminating && !p.Pinned() && !p.Constraints.Gated {
			c.waiting = append(c.waiting, p)
		}
	}
	c.eachNode = newTopology(len(c.nodes), func(n int) (string, bool) { return c.nodes[n].Name, true })
	c.allNodes = newTopology(len(c.nodes), func(int) (string, bool) { return "", true })
	c.indexAntiAffinity()
	c.indexBudgets()
	return c
}

func (c *Cluster) index(records []*kube.Pod, on nodeID, groups map[groupKey]*group) []pod {
	pods := make([]pod, len(records))
	for i, record := range records {
		p := &pods[i]
		*p = pod{Pod: record, node: on}
		c.addToGroup(p, groups)
		c.addPorts(p)
		for _, claim := range p.Claims() {
			key := kube.Key{Namespace: p.Namespace, Name: claim}
			c.claimUsers[key] = append(c.claimUsers[key], p)
		}
		if p.Controller == kube.StatefulSet && p.Workload != (unique.Handle[kube.Workload]{}) && p.Workload.Value().Kind == "StatefulSet" {
			c.statefulSets[p.Workload] = append(c.statefulSets[p.Workload], p)
		}
		c.lowestPriority = min(c.lowestPriority, p.Constraints.Priority)
	}
	return pods
}

// serves reports whether the pod is what a budget calls healthy.
func (c *Cluster) serves(p *pod) bool {
	return p.Ready && !p.Terminating && p.node != noNode && !c.nodes[p.node].down
}

type domainID = int32

const noDomain domainID = -1

// topology divides the nodes into domains, by the value of one label.
type topology struct {
	domainOf []domainID // by node
}

func newTopology(nodes int, value func(node int) (string, bool)) *topology {
	t, ids := &topology{domainOf: make([]domainID, nodes)}, map[string]domainID{}
	for n := range t.domainOf {
		name, ok := value(n)
		if !ok {
			t.domainOf[n] = noDomain
			continue
		}
		if _, known := ids[name]; !known {
			ids[name] = domainID(len(ids))
		}
		t.domainOf[n] = ids[name]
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
