package stack

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// DrainNode cordons a node and takes its pods and game servers away. Daemons stay, and so does a pod whose template
// names the node. Where the other pods would go is not predicted, so they are on no node afterwards.
type DrainNode struct{ KubeCluster, Node string }

func (n DrainNode) apply(d *draft) error {
	source, err := d.kubernetes(n.KubeCluster)
	if err != nil {
		return err
	}
	node := source.Node(n.Node)
	if node == nil {
		return fmt.Errorf("%s has no node %q", n.KubeCluster, n.Node)
	}
	record := *node.NodeRecord
	record.Unschedulable = true
	node.NodeRecord = &record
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
