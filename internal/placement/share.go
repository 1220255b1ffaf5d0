package placement

import (
	"cmp"
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// maxOpsStates caps the ops states of one host, which adds up those of every set.
const maxOpsStates = 64

// newNodes marks the members of the control plane: the etcd nodes if there are
// any, since etcd's majority is what counts.
func newNodes(source *kube.Snapshot) []Node {
	hasEtcd := slices.ContainsFunc(source.Nodes, func(n kube.Node) bool { return slices.Contains(n.Roles, "etcd") })
	member := func(role string) bool {
		return role == "etcd" || !hasEtcd && (role == "control-plane" || role == "master")
	}
	nodes := make([]Node, len(source.Nodes))
	for i := range nodes {
		nodes[i] = Node{Node: &source.Nodes[i], ControlPlane: slices.ContainsFunc(source.Nodes[i].Roles, member)}
	}
	return nodes
}

func (c *Cluster) share(hosts []Host) {
	if slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.open }) {
		return
	}
	c.Shares = make([]Share, len(hosts))
	shares := make(map[*Host]*Share, len(hosts))
	for i := range hosts {
		c.Shares[i].Host, shares[&hosts[i]] = &hosts[i], &c.Shares[i]
	}
	for i := range c.Nodes {
		if n := &c.Nodes[i]; n.Host != nil {
			shares[n.Host].Nodes = append(shares[n.Host].Nodes, n)
		}
	}
	c.shareControlPlane()
	if c.Source.Known.Pods {
		c.shareResources()
		c.shareWorkloads(shares)
		if c.Source.Known.GameServers {
			c.shareGameServers()
		}
	}
}

func (c *Cluster) shareControlPlane() {
	members, ready, unplaced := 0, 0, 0
	for i := range c.Nodes {
		n := &c.Nodes[i]
		if !n.ControlPlane {
			continue
		}
		members++
		switch {
		case !n.Ready():
		case n.Host == nil:
			unplaced++
		default:
			ready++
		}
	}
	if members == 0 {
		return // a hosted control plane
	}
	for i := range c.Shares {
		s, left := &c.Shares[i], ready
		for _, n := range s.Nodes {
			if n.ControlPlane {
				s.ControlPlaneNodes++
				if n.Ready() {
					left--
				}
			}
		}
		s.ControlPlaneSurvives = majority(left, unplaced, members)
	}
}

func (c *Cluster) shareResources() {
	free := kube.ZeroResources()
	for i := range c.Nodes {
		free = c.Nodes[i].addFree(free, 1)
	}
	for i := range c.Shares {
		s := &c.Shares[i]
		s.Pods, s.Requests, s.Limits, s.Headroom = maybe.Of(0), kube.ZeroResources(), kube.ZeroResources(), slices.Clone(free)
		for _, n := range s.Nodes {
			s.Pods.Value += float64(len(n.Allocation.Pods))
			s.Requests, s.Limits = s.Requests.Add(n.Allocation.Requests), s.Limits.Add(n.Allocation.Limits)
			s.Headroom = n.addFree(s.Headroom, -1)
			if n.reserved() {
				continue
			}
			for _, a := range n.Allocation.Movable {
				s.Headroom = s.Headroom.Plus(kube.Amount{Name: a.Name, Value: -a.Value})
			}
		}
	}
}

// addFree adds sign times the node's free room to sum, if pods can move there.
func (n *Node) addFree(sum kube.Resources, sign float64) kube.Resources {
	if !n.takesPods() {
		return sum
	}
	for _, a := range n.Allocatable {
		used := n.Allocation.Requests.Get(a.Name).Value
		if a.Name == kube.Pods {
			used = float64(len(n.Allocation.Pods))
		}
		if a.Value > 0 { // most nodes list hugepages that they do not have
			sum = sum.Plus(kube.Amount{Name: a.Name, Value: sign * max(a.Value-used, 0)})
		}
	}
	return sum
}

func (n *Node) takesPods() bool { return n.Ready() && !n.Unschedulable && !n.reserved() }

// reserved reports whether the node has the control-plane taint.
func (n *Node) reserved() bool {
	return slices.ContainsFunc(n.Taints, func(t kube.Taint) bool {
		return t.Effect != "PreferNoSchedule" &&
			(t.Key == "node-role.kubernetes.io/control-plane" || t.Key == "node-role.kubernetes.io/master")
	})
}

func (c *Cluster) shareWorkloads(shares map[*Host]*Share) {
	type spread struct {
		pods int
		host *Host // nil unless all of them are known to be on one
	}
	spreads := map[unique.Handle[kube.Workload]]spread{}
	for i := range c.Nodes {
		n := &c.Nodes[i]
		for _, pod := range n.Allocation.Pods {
			if !pod.IsReplica() {
				continue
			}
			switch s := spreads[pod.Workload]; {
			case s.pods == 0 || s.host == n.Host:
				spreads[pod.Workload] = spread{s.pods + 1, n.Host}
			case s.host != nil:
				spreads[pod.Workload] = spread{s.pods + 1, nil}
			}
		}
	}
	for workload, spread := range spreads {
		switch s := shares[spread.host]; {
		case s == nil:
		case spread.pods == 1:
			s.SinglePod = append(s.SinglePod, workload.Value())
		default:
			s.Down = append(s.Down, workload.Value())
		}
	}
	for i := range c.Shares {
		slices.SortFunc(c.Shares[i].Down, compareWorkloads)
		slices.SortFunc(c.Shares[i].SinglePod, compareWorkloads)
	}
}

func compareWorkloads(a, b kube.Workload) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

func (c *Cluster) shareGameServers() {
	byNode := map[string]*Share{}
	for i := range c.Shares {
		s := &c.Shares[i]
		s.GameServers = label.NewTally(kruise.OpsStates())
		for _, n := range s.Nodes {
			byNode[n.Name] = s
		}
	}
	for _, set := range c.Source.Kruise {
		for i := range set.Servers {
			if s := byNode[set.Servers[i].Node]; s != nil {
				s.GameServers.Add(set.Servers[i].OpsState, maxOpsStates)
			}
		}
	}
}
