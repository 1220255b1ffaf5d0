package placement

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// size is that of a VM or a node. Either part is 0 if it is not known.
type size struct{ cpus, memory float64 }

func guestSize(g *proxmox.Guest) size {
	return size{g.Stats.CPUs.Value(), g.Stats.MemoryTotal.Value()}
}

// nodeSize is unknown unless the node is Ready: its VM may have been resized since.
func nodeSize(n *kube.NodeRecord) size {
	if !n.Ready() {
		return size{}
	}
	return size{n.Capacity.Get(kube.CPU).Base(), n.Capacity.Get(kube.Memory).Value}
}

// mayHold reports whether a VM of this size could be the node. A kubelet reads its
// size once, so hot-plugging or a balloon can make a node seem smaller than its VM.
func (s size) mayHold(node size) bool {
	if min(s.cpus, s.memory, node.cpus, node.memory) == 0 {
		return true
	}
	tooSmall := s.cpus < node.cpus || s.memory < node.memory
	tooLarge := s.cpus > node.cpus && s.memory > 2*node.memory
	return !tooSmall && !tooLarge
}
