package pods

import (
	"maps"
	"math"
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// Cluster is a snapshot, indexed for any number of simulations. It fills its
// indexes as they are needed, and is not safe for concurrent use.
type Cluster struct {
	source  *kube.Snapshot
	nodes   []node
	waiting []*pod // those that come to the scheduler whatever happens, by name

	namespaces     []string // those with pods, sorted
	groupsByLabel  map[namespacedLabel][]*group
	groupsBySpace  map[string][]*group
	portUsers      map[kube.HostPort][]portUser // by protocol and port
	claimUsers     map[kube.Key][]*pod
	statefulSets   map[unique.Handle[kube.Workload]][]*pod
	lowestPriority int32
	// onlyNode has the node of each workload whose template is unseen, or noNode if its pods are not all on one.
	onlyNode map[unique.Handle[kube.Workload]]nodeID

	topologies map[string]*topology
	eachNode   *topology // every node is a domain
	allNodes   *topology // all are in one
	filters    filterCache
	reaches    map[string]*reach
	dimensions map[dimensionName]*dimension
	requests   requestCache
	victims    map[int32]*room // by the priority that they are below
}

type nodeID = int32

const noNode nodeID = -1

type node struct {
	*kube.Node
	down bool // it is not Ready, or what it runs on is not
	pods []*pod
}

type pod struct {
	*kube.Pod
	rank  int32 // in the order of the names
	node  nodeID
	group *group
	// Copies of what the inner loops read, which saves them a cache miss for each pod.
	priority           int32
	terminating, ready bool

	holdsBack bool // the making of more pods of its StatefulSet, perhaps

	// These are nil until they are needed.
	request *request
	reach   *reach

	// In the simulation that is under way; nil if nothing happens to the pod.
	move *move
}

// NewCluster indexes a snapshot that has nodes and pods. Up says which nodes work, by their index.
func NewCluster(source *kube.Snapshot, up func(node int) bool) *Cluster {
	c := &Cluster{
		source: source, nodes: make([]node, len(source.Nodes)), lowestPriority: math.MaxInt32,
		groupsByLabel: map[namespacedLabel][]*group{}, groupsBySpace: map[string][]*group{},
		portUsers: map[kube.HostPort][]portUser{}, claimUsers: map[kube.Key][]*pod{}, statefulSets: map[unique.Handle[kube.Workload]][]*pod{},
		topologies: map[string]*topology{}, reaches: map[string]*reach{}, dimensions: map[dimensionName]*dimension{},
		filters: newFilterCache(), requests: newRequestCache(), victims: map[int32]*room{},
		onlyNode: map[unique.Handle[kube.Workload]]nodeID{},
	}
	for i := range c.nodes {
		c.nodes[i] = node{Node: &source.Nodes[i], down: !up(i), pods: make([]*pod, 0, len(source.Nodes[i].Allocation.Pods))}
	}
	all := sortedPods(source)
	for _, p := range all {
		c.index(p)
	}
	c.eachNode = newTopology(len(c.nodes), func(n int) (string, bool) { return c.nodes[n].Name, true })
	c.allNodes = newTopology(len(c.nodes), func(int) (string, bool) { return "", true })
	c.indexGroups(all)
	c.namespaces = slices.Sorted(maps.Keys(c.groupsBySpace))
	c.indexAntiAffinity(all)
	c.indexBudgets()
	c.markHoldingBack()
	return c
}

// sortedPods lays the pods out by name, which keeps replicas close together in memory.
func sortedPods(source *kube.Snapshot) []*pod {
	type placed struct {
		key kube.Key // a copy, which saves the sort a cache miss for each comparison
		*kube.Pod
		node nodeID
	}
	count := len(source.Unscheduled.Pods)
	for n := range source.Nodes {
		count += len(source.Nodes[n].Allocation.Pods)
	}
	records := make([]placed, 0, count)
	for n := range source.Nodes {
		for _, record := range source.Nodes[n].Allocation.Pods {
			records = append(records, placed{record.Key(), record, nodeID(n)})
		}
	}
	for _, record := range source.Unscheduled.Pods {
		records = append(records, placed{record.Key(), record, noNode})
	}
	slices.SortFunc(records, func(a, b placed) int { return a.key.Compare(b.key) })
	pods, all := make([]pod, len(records)), make([]*pod, len(records))
	for i, r := range records {
		pods[i] = pod{Pod: r.Pod, rank: int32(i), node: r.node, priority: r.Constraints.Priority, terminating: r.Terminating, ready: r.Ready}
		all[i] = &pods[i]
	}
	return all
}

func (c *Cluster) index(p *pod) {
	if p.node != noNode {
		c.nodes[p.node].pods = append(c.nodes[p.node].pods, p)
	}
	c.addPorts(p)
	for _, claim := range p.Claims() {
		key := kube.Key{Namespace: p.Namespace, Name: claim}
		c.claimUsers[key] = append(c.claimUsers[key], p)
	}
	if mayBeOrdered(p.Pod) {
		c.statefulSets[p.Workload] = append(c.statefulSets[p.Workload], p)
	}
	if c.waits(p) {
		c.waiting = append(c.waiting, p)
	}
	c.lowestPriority = min(c.lowestPriority, p.priority)
	if p.TemplateUnseen && p.IsReplica() {
		if other, seen := c.onlyNode[p.Workload]; seen && other != p.node {
			c.onlyNode[p.Workload] = noNode
		} else {
			c.onlyNode[p.Workload] = p.node
		}
	}
}

// templateMayNameNode reports whether nothing shows that the scheduler chose the node of a workload's pod.
// A replica on another node, or one that waits for a node, does show that.
func (c *Cluster) templateMayNameNode(p *pod) bool {
	return p.TemplateUnseen && p.IsReplica() && c.onlyNode[p.Workload] != noNode
}

// waits reports whether the pod, or a replacement that is not there yet, is about to need a node.
func (c *Cluster) waits(p *pod) bool {
	switch {
	case p.node == noNode:
		return !p.Terminating && !p.Pinned() && !p.Constraints.Gated
	case c.nodes[p.node].down:
		return !p.Terminating && replacedAfterLoss(p.Pod)
	}
	return p.Terminating && p.Controller == kube.StatefulSet
}

// serves reports whether the pod is what a budget calls healthy.
func (c *Cluster) serves(p *pod) bool {
	return p.ready && !p.terminating && p.node != noNode && !c.nodes[p.node].down
}
