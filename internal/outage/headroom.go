package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// sum adds up what is on the nodes that go, and sets it against the room that
// is left. It ignores packing and every constraint.
func (c *cluster) sum(k *KubeOutcome, goes func(*placement.Node) bool) {
	k.Requests, k.Limits, k.Headroom = kube.ZeroResources(), kube.ZeroResources(), slices.Clone(c.pods.free())
	for _, n := range k.Nodes {
		k.Pods += len(n.Allocation.Pods)
		k.Requests, k.Limits = k.Requests.Add(n.Allocation.Requests), k.Limits.Add(n.Allocation.Limits)
		k.Headroom = addFree(k.Headroom, n, -1)
		if reserved(n) {
			continue
		}
		for _, a := range n.Allocation.Movable {
			k.Headroom = k.Headroom.Plus(kube.Amount{Name: a.Name, Value: -a.Value})
		}
	}
	for i := range c.Nodes {
		if n := &c.Nodes[i]; takesPods(n) && !goes(n) {
			k.TakesPods = true
			break
		}
	}
}

func freeRoom(nodes []placement.Node) kube.Resources {
	free := kube.ZeroResources()
	for i := range nodes {
		free = addFree(free, &nodes[i], 1)
	}
	return free
}

// addFree adds sign times the node's free room to sum, if pods can move there.
func addFree(sum kube.Resources, n *placement.Node, sign float64) kube.Resources {
	if !takesPods(n) {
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

func takesPods(n *placement.Node) bool { return n.Ready() && !n.Unschedulable && !reserved(n) }

// reserved reports whether the node has the control-plane taint.
func reserved(n *placement.Node) bool {
	return slices.ContainsFunc(n.Taints, func(t kube.Taint) bool {
		return t.Effect != "PreferNoSchedule" &&
			(t.Key == "node-role.kubernetes.io/control-plane" || t.Key == "node-role.kubernetes.io/master")
	})
}
