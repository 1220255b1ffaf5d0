package check

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// memberMove is the migration of a control-plane member's guest.
type memberMove struct {
	member    *placement.Node
	target    *placement.Host
	anyMember bool // each of the host's members could take its place
}

// movesThatSpread returns the fewest moves of members off the one host that goes, after which the control
// plane survives the loss of any host, and no loss does a new harm. It returns nil if advice finds none.
func (r *run) movesThatSpread(k *outage.KubeOutcome) []memberMove {
	members := k.ControlPlane.Stopped
	moves := r.movesOf(k, members)
	var chosen []*placement.Node
	for _, m := range moves {
		chosen = append(chosen, m.member)
	}
	staying := slices.DeleteFunc(slices.Clone(members), func(n *placement.Node) bool { return slices.Contains(chosen, n) })
	for i := range moves {
		moves[i].anyMember = !slices.ContainsFunc(staying, func(other *placement.Node) bool {
			instead := r.movesOf(k, slices.Replace(slices.Clone(chosen), i, i+1, other))
			return !slices.EqualFunc(moves, instead, func(a, b memberMove) bool { return a.target == b.target })
		})
	}
	return moves
}

// movesOf searches among the moves of some members, and sorts what it finds by target.
func (r *run) movesOf(k *outage.KubeOutcome, members []*placement.Node) []memberMove {
	var movable []*proxmox.Guest
	for _, n := range members {
		if n.Guest != nil { // else it is the host itself
			movable = append(movable, n.Guest)
		}
	}
	var moves []memberMove
	for _, m := range advice.Mend(r.Snapshot, r.model, outage.ControlPlaneStops{Kube: k}, movable) {
		i := slices.IndexFunc(members, func(n *placement.Node) bool { return n.Guest == m.Guest })
		moves = append(moves, memberMove{member: members[i], target: r.Placement.Host(m.Source.Name, m.To)})
	}
	slices.SortStableFunc(moves, func(a, b memberMove) int { return cmp.Compare(a.target.Name, b.target.Name) })
	return moves
}
