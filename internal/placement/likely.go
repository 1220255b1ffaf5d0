package placement

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Likely returns how likely each guest of a cluster is to hold one of the nodes, so
// that the configs which the join waits for are looked up first.
func Likely(cluster *proxmox.Cluster, nodes []*kube.NodeRecord, overrides []Override) func(*proxmox.Guest) proxmox.Likelihood {
	if len(nodes)+len(overrides) == 0 {
		return func(*proxmox.Guest) proxmox.Likelihood { return proxmox.NoNode }
	}
	x := newIndex([]*proxmox.Snapshot{{Cluster: cluster, Last: cluster}})
	names, vmids, sought := map[string]bool{}, map[int]bool{}, map[size]bool{}
	for _, n := range nodes {
		c := cluesOf(n)
		names[c.name], vmids[c.vmid] = true, true
		// One that waits for a certain guest has that guest's host to point at.
		if v := x.find(c); v.reason == Pending && !v.mayBeOnLiveHost {
			sought[c.size] = true
		}
	}
	for _, o := range overrides {
		vmids[o.VMID] = true
	}
	bySize := map[size]proxmox.Likelihood{}
	return func(g *proxmox.Guest) proxmox.Likelihood {
		if vmids[g.VMID] || names[shortName(g.Name)] {
			return proxmox.NamedByNode
		}
		if g.Kind != proxmox.QEMU || g.Template {
			return proxmox.NoNode
		}
		s := guestSize(g)
		if _, known := bySize[s]; !known {
			bySize[s] = s.likelihood(sought)
		}
		if g.State == proxmox.Stopped {
			return min(bySize[s], proxmox.MayHoldNode)
		}
		return bySize[s]
	}
}

func (s size) likelihood(nodes map[size]bool) proxmox.Likelihood {
	best := proxmox.NoNode
	for node := range nodes {
		if !s.mayHold(node) {
			continue
		}
		if s.cpus == node.cpus && s.memory < 2*node.memory {
			return proxmox.SizeOfNode
		}
		best = proxmox.MayHoldNode
	}
	return best
}
