package report

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// KubeCluster is a Kubernetes cluster.
type KubeCluster struct {
	Name  string `json:"kube_cluster"`
	Nodes []Node `json:"nodes"` // nil while they are not known
}

// Node is a node, what its pods ask of it, and where it runs.
type Node struct {
	Name          string     `json:"node"`
	Roles         []string   `json:"roles"`
	Ready         maybe.Bool `json:"ready"`
	Unschedulable maybe.Bool `json:"unschedulable"`
	Resources     []Resource `json:"resources"`
	Placement     *Placement `json:"placement"` // nil unless it is matched
	Unmatched     Word       `json:"unmatched"` // why not; empty if no match was tried
}

// Resource is one resource of a node. The requests of "pods" are their number.
type Resource struct {
	Name          string      `json:"resource"`
	Unit          string      `json:"unit"`
	Capacity      float64     `json:"capacity"`
	Allocatable   float64     `json:"allocatable"`
	Requests      maybe.Float `json:"requests"`
	RequestsRatio maybe.Float `json:"requests_ratio"`
	Limits        maybe.Float `json:"limits"`
	LimitsRatio   maybe.Float `json:"limits_ratio"`
	Usage         maybe.Float `json:"usage"`
}

// Placement is the guest that a node runs in.
type Placement struct {
	PVECluster string `json:"pve_cluster"`
	PVEHost    string `json:"pve_host"`
	VMID       VMID   `json:"vmid"` // 0 if the node is the host itself
	Method     string `json:"method"`
}

func (b *builder) kubeCluster(source *kube.Snapshot) KubeCluster {
	cluster := KubeCluster{Name: source.Name}
	if !source.Known.Nodes {
		return cluster
	}
	cluster.Nodes = make([]Node, 0, len(source.Nodes))
	for i := range source.Nodes {
		if n := &source.Nodes[i]; b.showsNode(n) {
			cluster.Nodes = append(cluster.Nodes, b.node(n))
		}
	}
	return cluster
}

// showsNode reports whether the node is on a host that is described, or may be.
func (b *builder) showsNode(n *kube.Node) bool {
	switch p := b.placed[n]; {
	case b.only == nil || p == nil:
		return true
	case p.Host == nil:
		return p.Unmatched != placement.NotFound
	default:
		return b.showsHost(p.Host.Source.Name, p.Host.Name)
	}
}

func (b *builder) node(n *kube.Node) Node {
	node := Node{Name: n.Name}
	if b.on.node {
		node.Roles, node.Resources = append([]string{}, n.Roles...), resources(n)
		node.Ready, node.Unschedulable = maybe.Is(n.Ready()), maybe.Is(n.Unschedulable)
	}
	p := b.placed[n]
	if p == nil {
		return node
	}
	node.Unmatched = Word(p.Unmatched)
	if p.Host != nil {
		node.Placement = &Placement{PVECluster: p.Host.Source.Name, PVEHost: p.Host.Name, Method: string(p.Method)}
	}
	if p.Guest != nil {
		node.Placement.VMID = VMID(p.Guest.VMID)
	}
	return node
}

// resources lists CPU and memory, then whatever else the node has or is asked for.
func resources(n *kube.Node) []Resource {
	names := kube.ZeroResources().Add(n.Allocatable)
	if n.Allocation != nil {
		names = names.Add(n.Allocation.Requests).Add(n.Allocation.Limits)
	}
	list := append(make([]Resource, 0, len(names)), resource(n, kube.CPU, n.Usage.Cores), resource(n, kube.Memory, n.Usage.MemoryBytes))
	for _, a := range names {
		if a.Name != kube.CPU && a.Name != kube.Memory {
			list = append(list, resource(n, a.Name, maybe.Float{}))
		}
	}
	return list
}

func resource(n *kube.Node, name string, used maybe.Float) Resource {
	r := Resource{Name: name, Unit: kube.Unit(name), Capacity: n.Capacity.Get(name).Base(), Allocatable: n.Allocatable.Get(name).Base(), Usage: used}
	a, known := n.AllocatedOf(name)
	switch {
	case known && name == kube.Pods:
		r.Requests, r.RequestsRatio = maybe.Of(float64(len(n.Allocation.Pods))), n.PodsRatio()
	case known:
		r.Requests, r.RequestsRatio, r.Limits, r.LimitsRatio = maybe.Of(a.Requests), a.RequestsRatio, maybe.Of(a.Limits), a.LimitsRatio
	}
	return r
}

// Resource returns the named resource, of which nothing is known if the node lacks it.
func (n *Node) Resource(name string) Resource {
	for _, r := range n.Resources {
		if r.Name == name {
			return r
		}
	}
	return Resource{Name: name}
}

// State sums up readiness and schedulability in one word.
func (n *Node) State() string {
	switch {
	case n.Ready == maybe.Unknown:
		return ""
	case n.Ready == maybe.No:
		return "NotReady"
	case n.Unschedulable == maybe.Yes:
		return "cordoned"
	}
	return "Ready"
}

// NodesOf describes every node of a source.
func NodesOf(snapshot *stack.Snapshot, enabled Enabled, source *kube.Snapshot) []Node {
	b := newBuilder(snapshot, enabled)
	nodes := make([]Node, len(source.Nodes))
	for i := range nodes {
		nodes[i] = b.node(&source.Nodes[i])
	}
	return nodes
}

// WorkloadSubject names a workload.
func WorkloadSubject(kubeCluster string, w kube.Workload) Subject {
	return Subject{KubeCluster: kubeCluster, Namespace: w.Namespace, WorkloadKind: w.Kind, Workload: w.Name}
}
