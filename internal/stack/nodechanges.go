package stack

import (
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// DrainNode cordons a node and takes its pods and game servers away. Daemons stay, and so does a pod whose template
// names the node. Where the other pods would go is not predicted, so they are on no node afterwards.
type DrainNode struct{ KubeCluster, Node string }

func (n DrainNode) apply(d *draft) error {
	source, node, err := d.node(n.KubeCluster, n.Node)
	if err != nil {
		return err
	}
	node.Unschedulable = true
	if node.Allocation != nil {
		evicted := func(p *kube.Pod) bool { return !p.Pinned() && p.Controller != kube.FixedNode }
		node.Allocation = kube.NewAllocation(slices.DeleteFunc(slices.Clone(node.Allocation.Pods), evicted))
	}
	onNode := func(s game.Server) bool { return s.Node == n.Node }
	source.Games = slices.Clone(source.Games)
	for i := range source.Games {
		if set := &source.Games[i]; slices.ContainsFunc(set.Servers, onNode) {
			set.Servers = slices.DeleteFunc(slices.Clone(set.Servers), onNode)
		}
	}
	return nil
}

// SetZone sets a node's zone label.
type SetZone struct{ KubeCluster, Node, Zone string }

func (z SetZone) apply(d *draft) error {
	_, node, err := d.node(z.KubeCluster, z.Node)
	if err != nil {
		return err
	}
	labels := maps.Collect(node.Labels.All)
	labels[kube.ZoneLabel] = z.Zone
	node.Labels = kube.NewLabels(labels)
	node.Zone = z.Zone
	return nil
}
