package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// Move is the migration of a node's guest.
type Move struct {
	Node    *placement.Node
	Target  *placement.Host
	AnyNode bool // each of the host's members could take the node's place
}

// Spread returns moves of members off the one host that goes, after which the
// control plane survives its loss and that of each target. Proxmox would take each
// move, and the targets have the free memory. It returns nil if no such moves are known.
func (k *KubeOutcome) Spread() []Move {
	plane, crowded, hosts := k.index.plane, k.Hosts[0], k.index.model.snapshot.Placement.Hosts
	on := func(h *placement.Host) voters {
		return countVoters(plane.Members, func(n *placement.Node) bool { return n.Host == h })
	}
	here, size := on(crowded).stopped, 0.0
	// A node that is the host itself cannot move.
	movable := slices.DeleteFunc(slices.Clone(here), func(n *placement.Node) bool { return n.Guest == nil })
	for _, n := range movable {
		size = max(size, n.Guest.Stats.MemoryTotal.Value)
	}
	canGo := func(h *placement.Host) []*placement.Node {
		return slices.DeleteFunc(slices.Clone(movable), func(n *placement.Node) bool {
			r := k.index.model.guestModel(crowded.Source).CanMove(n.Guest, h.Name, guests.Options{CopyDisks: true})
			return !r.Moves()
		})
	}
	var moves []Move
	added := map[*placement.Host]int{}
	for range len(here) - plane.spare() {
		var best Move
		var bestRoom float64
		for i := range hosts {
			h := &hosts[i]
			room, there := h.FreeMemory().Sub(maybe.Of(size*float64(added[h]+1))), on(h)
			fits := h.Source == crowded.Source && room.Known && room.Value >= 0 && len(there.stopped)+added[h]+there.doubtful < plane.spare()
			if !fits || best.Target != nil && room.Value <= bestRoom {
				continue
			}
			if nodes := canGo(h); len(nodes) > 0 {
				best, bestRoom = Move{Node: nodes[0], Target: h, AnyNode: len(nodes) == len(here)-len(moves)}, room.Value
			}
		}
		if best.Target == nil {
			return nil
		}
		added[best.Target]++
		moves, movable = append(moves, best), slices.DeleteFunc(movable, func(n *placement.Node) bool { return n == best.Node })
	}
	return moves
}
