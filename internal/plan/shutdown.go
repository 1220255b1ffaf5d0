package plan

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// defaultGrace is how long a guest gets to shut down, unless its config says otherwise.
const defaultGrace = 5 * time.Minute

// shutdowns are the stages for the guests that stay on the host.
type shutdowns struct {
	// beforeMoves take HA's guests out of its way, since it would try to move them as soon as maintenance begins.
	beforeMoves []stage
	afterGate   []stage
	atGate      []int // the VMIDs that still run at the gate
	atReboot    []int // the VMIDs that no command can stop
}

// outOfReach reports whether HA owns a guest and takes no request for it, so that only the reboot stops it.
func outOfReach(r guests.Result) bool {
	return r.HA && slices.Contains([]guests.Code{guests.Disarmed, guests.Frozen, guests.InErrorState, guests.NoQuorum}, r.Obstacle.Code)
}

// shutdowns stops the guests in the order of what depends on them. HA stops one of its own, unless others
// depend on it. Then HA is told to ignore it, so that it can run until its turn comes.
func (b *builder) shutdowns() shutdowns {
	tiers := b.proxmox.Chain.Index.Tiers()
	staying := b.staying()
	slices.SortFunc(staying, func(x, y guests.Result) int {
		return cmp.Or(cmp.Compare(tiers[x.Guest], tiers[y.Guest]), compareStarts(y.Guest, x.Guest))
	})
	var s shutdowns
	for _, r := range staying {
		g := r.Guest
		othersDepend := tiers[g] > 0 || g.Essential || !math.IsInf(startOrder(g), 1) || b.holdsControlPlane(g)
		switch {
		case outOfReach(r):
			s.atReboot = append(s.atReboot, g.VMID)
		case g.HAManaged() && !othersDepend:
			s.beforeMoves = append(s.beforeMoves, b.shutdown(r, true))
			continue
		case g.HAManaged():
			s.beforeMoves = append(s.beforeMoves, b.ignore(g))
			fallthrough
		default:
			s.afterGate = append(s.afterGate, b.shutdown(r, false))
		}
		s.atGate = append(s.atGate, g.VMID)
	}
	slices.Sort(s.atGate)
	return s
}

func (b *builder) holdsControlPlane(g *proxmox.Guest) bool {
	return slices.ContainsFunc(b.outcome.Kubernetes, func(k *outage.KubeOutcome) bool {
		nodes := slices.Concat(k.ControlPlane.Members, k.ControlPlane.APIServers)
		return slices.ContainsFunc(nodes, func(n *placement.Node) bool { return n.Guest == g })
	})
}

func (b *builder) ignore(g *proxmox.Guest) stage {
	guest := guestOf(b.host, g)
	return stage{
		do:   []Step{b.onHost(IgnoreInHA{guest}, commandTimeout)},
		undo: undoing(b.onHost(ManageInHA{Guest: guest}, settleTimeout)),
	}
}

func (b *builder) shutdown(r guests.Result, throughHA bool) stage {
	g := r.Guest
	stop := Shutdown{Guest: guestOf(b.host, g), ThroughHA: throughHA, Grace: b.scaled(defaultGrace)}
	stop.OnlyWait = r.Obstacle.Code == guests.AskedToStop
	if g.Config != nil && g.Config.ShutdownTimeout.Known() {
		stop.Grace = time.Duration(min(g.Config.ShutdownTimeout.Value(), longTimeout.Seconds())) * time.Second
	}
	s := stage{do: []Step{b.onHost(stop, commandTimeout)}}
	s.do[0].Timeout += stop.Grace
	if throughHA || g.Running() == maybe.Yes && !stop.OnlyWait {
		s.undo = undoing(b.onHost(Start{Guest: stop.Guest, ThroughHA: throughHA}, settleTimeout))
	}
	return s
}

// compareStarts puts first the guests that others depend on: the essential ones, and then as Proxmox starts them.
func compareStarts(x, y *proxmox.Guest) int {
	rank := func(g *proxmox.Guest) int {
		if g.Essential {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(startOrder(x), startOrder(y)), cmp.Compare(x.VMID, y.VMID))
}

// startOrder is infinite for a guest that has none, which Proxmox starts last.
func startOrder(g *proxmox.Guest) float64 {
	if g.Config == nil || !g.Config.StartOrder.Known() {
		return math.Inf(1)
	}
	return g.Config.StartOrder.Value()
}
