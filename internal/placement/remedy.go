package placement

import (
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// ControlPlane is the members of one cluster, sorted by what is known of them.
type ControlPlane struct {
	Members  int
	NotReady []*Node
	Ready    map[*Host][]*Node // by the host that they run on

	ready    int
	doubtful int // Ready, but on a host that is not known or in a guest that is down
}

// ControlPlane finds the members. Unlike Share.ControlPlaneSurvives, its answers
// take a node that matches no guest to be bare metal, which no host takes with it.
func (c *Cluster) ControlPlane() *ControlPlane {
	p := &ControlPlane{Ready: map[*Host][]*Node{}}
	for i := range c.Nodes {
		n := &c.Nodes[i]
		if !n.ControlPlane {
			continue
		}
		p.Members++
		if !n.Ready() {
			p.NotReady = append(p.NotReady, n)
			continue
		}
		p.ready++
		switch {
		case n.Unmatched == NotFound:
		case n.Host == nil || n.fallen():
			p.doubtful++
		default:
			p.Ready[n.Host] = append(p.Ready[n.Host], n)
		}
	}
	return p
}

// Adrift reports whether the node is unmatched and yet could stand on a host.
func (n *Node) Adrift() bool { return n.Unmatched != "" && n.Unmatched != NotFound }

// fallen reports whether what the node stands on is down, which Kubernetes takes
// most of a minute to notice.
func (n *Node) fallen() bool {
	return n.Host != nil && (n.Host.State != proxmox.Online || n.Guest.Running() == maybe.No)
}

// Spare returns how many Ready members can be lost. It is negative once the
// majority is gone.
func (p *ControlPlane) Spare() int { return p.ready - (p.Members/2 + 1) }

// Survives says whether a majority is Ready without the host.
func (p *ControlPlane) Survives(lost *Host) maybe.Bool {
	if p.Members == 0 {
		return maybe.Unknown
	}
	return majority(p.ready-p.doubtful-len(p.Ready[lost]), p.doubtful, p.Members)
}

// Targets returns one host for each member that must leave crowded, so that the
// control plane survives the loss of crowded and of each target. A target is
// usable, is in the same Proxmox cluster, and has the free memory for any of the
// members. It returns nil if no such moves are known.
func (p *ControlPlane) Targets(crowded *Host, hosts []Host) []*Host {
	size := maybe.Of(0)
	for _, n := range p.Ready[crowded] {
		size = maybe.Of(max(size.Value, n.Guest.Stats.MemoryTotal.Value)).If(size.Known && n.Guest.Stats.MemoryTotal.Known)
	}
	var targets []*Host
	added := map[*Host]int{}
	for range len(p.Ready[crowded]) - p.Spare() {
		var best *Host
		var bestRoom float64
		for i := range hosts {
			h := &hosts[i]
			room := h.Stats.MemoryTotal.Sub(h.Stats.MemoryUsed).Sub(size.Mul(maybe.Of(float64(added[h] + 1))))
			fits := h.Source == crowded.Source && h.Usable() && room.Known && room.Value >= 0
			if fits && len(p.Ready[h])+added[h]+p.doubtful < p.Spare() && (best == nil || room.Value > bestRoom) {
				best, bestRoom = h, room.Value
			}
		}
		if best == nil {
			return nil
		}
		added[best]++
		targets = append(targets, best)
	}
	return targets
}

// TakesPodsOff reports whether some node that is not on the host takes pods.
func (c *Cluster) TakesPodsOff(h *Host) bool {
	return slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Host != h && n.takesPods() })
}

// HasGameServerPods tells from the pods alone whether game servers run on the host.
func (s *Share) HasGameServerPods() bool {
	return slices.ContainsFunc(s.Nodes, func(n *Node) bool {
		return n.Allocation != nil && slices.ContainsFunc(n.Allocation.Pods, func(p *kube.Pod) bool {
			return p.IsReplica() && p.Workload.Value().Kind == "GameServerSet"
		})
	})
}

// LastPods returns the workloads that have pods on the host, and elsewhere only
// on nodes that are down. Share.Down takes those for spread.
func (c *Cluster) LastPods(h *Host) []kube.Workload {
	if !c.Source.Known.Pods {
		return nil
	}
	type spread struct{ here, down, up bool }
	spreads := map[unique.Handle[kube.Workload]]spread{}
	for i := range c.Nodes {
		n := &c.Nodes[i]
		here, down := n.Host == h, !n.Ready() || n.fallen()
		for _, pod := range n.Allocation.Pods {
			if pod.IsReplica() {
				s := spreads[pod.Workload]
				spreads[pod.Workload] = spread{here: s.here || here, down: s.down || !here && down, up: s.up || !here && !down}
			}
		}
	}
	var workloads []kube.Workload
	for workload, s := range spreads {
		if s.here && s.down && !s.up {
			workloads = append(workloads, workload.Value())
		}
	}
	slices.SortFunc(workloads, compareWorkloads)
	return workloads
}
