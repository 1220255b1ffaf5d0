package check

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// memberMove is the migration of a control-plane member's guest.
type memberMove struct {
	member    *placement.Node
	target    *placement.Host
	anyMember bool // each of the host's members could take its place
}

// movesThatSpread returns moves of members off the one host that goes, after which the control plane survives
// the loss of that host and of each target. It tries them on paper, and returns nil if it finds none.
func (r *run) movesThatSpread(k *outage.KubeOutcome) []memberMove {
	var moves []memberMove
	crowded := k.Hosts[0]
	members := slices.Clone(k.ControlPlane.Stopped)
	for paper := r.Snapshot; !survivesWithout(paper, k, crowded); {
		move, after := tryMembers(paper, k, members)
		if after == nil {
			return nil
		}
		moves = append(moves, move)
		members = slices.DeleteFunc(members, func(n *placement.Node) bool { return n == move.member })
		paper = after
	}
	return moves
}

// tryMembers returns a move that Proxmox would take, to the emptiest host that can then be lost itself, and the stack after it.
func tryMembers(paper *stack.Snapshot, k *outage.KubeOutcome, members []*placement.Node) (memberMove, *stack.Snapshot) {
	source := paper.Placement.Host(k.Hosts[0].Source.Name, k.Hosts[0].Name).Source
	simulator := guests.NewCluster(source.Cluster)
	var targets []*placement.Host
	for i := range paper.Placement.Hosts {
		if h := &paper.Placement.Hosts[i]; h.Source == source {
			targets = append(targets, h)
		}
	}
	slices.SortStableFunc(targets, func(a, b *placement.Host) int { return cmp.Compare(b.FreeMemory().Value, a.FreeMemory().Value) })
	for _, target := range targets {
		movable := slices.DeleteFunc(slices.Clone(members), func(n *placement.Node) bool {
			if n.Guest == nil { // it is the host itself
				return true
			}
			result := simulator.CanMove(source.Cluster.Guest(n.Guest.VMID), target.Name, guests.Options{CopyDisks: true})
			return !result.Moves()
		})
		if len(movable) == 0 {
			continue
		}
		after, err := paper.With(stack.MoveGuest{PVECluster: source.Name, VMID: movable[0].Guest.VMID, To: target.Name})
		if err == nil && survivesWithout(after, k, target) {
			return memberMove{member: movable[0], target: target, anyMember: len(movable) == len(members)}, after
		}
	}
	return memberMove{}, nil
}

// survivesWithout reports whether k's control plane would survive the loss of a host in another snapshot.
func survivesWithout(paper *stack.Snapshot, k *outage.KubeOutcome, host *placement.Host) bool {
	clusters := paper.Placement.Clusters
	cluster := &clusters[slices.IndexFunc(clusters, func(c placement.Cluster) bool { return c.Source.Name == k.Cluster.Source.Name })]
	lost := paper.Placement.Host(host.Source.Name, host.Name)
	return outage.NewControlPlane(cluster).Without(func(n *placement.Node) bool { return n.Host == lost }).Survives == maybe.Yes
}
