package advice

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Node is a Kubernetes node in a guest that moves.
type Node struct {
	Source *kube.Snapshot
	Name   string
	Up     bool
	// HasHostAsZone says that its zone label names a host, and so must follow the guest.
	HasHostAsZone bool
}

// Nodes returns the nodes that run in the guest.
func (m Move) Nodes(snapshot *stack.Snapshot) []Node {
	var nodes []Node
	for _, cluster := range snapshot.Placement.Clusters {
		for i := range cluster.Nodes {
			if n := &cluster.Nodes[i]; n.Guest != nil && n.Guest.VMID == m.Guest.VMID && n.Host.Source.Name == m.Source.Name {
				nodes = append(nodes, Node{Source: cluster.Source, Name: n.Name, Up: n.Up(), HasHostAsZone: n.ZoneStale() != maybe.Unknown})
			}
		}
	}
	return nodes
}
