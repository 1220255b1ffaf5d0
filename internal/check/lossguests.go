package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func bytes(amount float64) string { return words.Quantity(maybe.Of(amount), words.Byte) }

func noRoomForGuests(r *run, c outage.NoRoomForGuests) (message, fix prose.Text) {
	return say("%s leaves the other hosts %s short for its HA guests.", r.losing(c.Proxmox.Hosts...), bytes(-c.Proxmox.HAHeadroom.Value())),
		say("Free memory on them, or take a guest out of HA.")
}

func taskInterrupted(r *run, c outage.TaskInterrupted) (message, fix prose.Text) {
	return say("%s cuts short the task that holds the %s lock of %s.", r.losing(c.Host), c.Guest.Lock, r.GuestName(c.Host.Source, c.Guest)),
		say("Wait for it to end.")
}

func unexpectedGuest(r *run, c outage.UnexpectedGuest) (message, fix prose.Text) {
	return say("%s runs on %s, and the plan has no step to stop it and start it again.", r.GuestName(c.Host.Source, c.Guest).Capital(), r.hostName(c.Host)),
		say("Migrate it, or shut it down yourself.")
}

func hostOverfilled(r *run, c outage.HostOverfilled) (message, fix prose.Text) {
	return r.overfill(c.Proxmox, c.Overfill)
}

func roundOverfillsHost(r *run, c outage.RoundOverfillsHost) (message, fix prose.Text) {
	return r.overfill(c.Proxmox, c.Overfill)
}

func (r *run) overfill(p *outage.ProxmoxOutcome, over guests.Overfill) (message, fix prose.Text) {
	message = say("%s makes HA send %s to %s, which is %s short for that.",
		r.losing(p.Hosts...), r.guestNames(p.Source, over.Guests), peer(p.Source, over.Host.Name), bytes(over.Short))
	return message, say("Free memory there, or steer them elsewhere with an HA rule.")
}

// hasOwnObstacle leaves what is wrong with HA itself, which holds up every guest, to the checks for that.
func hasOwnObstacle(r *run, c outage.GuestStuck) bool {
	agentStopped := c.Obstacle.Code == guests.AgentStopped || c.Host.Source.Cluster.HAAgentStopped(c.Host.Host)
	return c.Reason != guests.HADisarmed && (!agentStopped || !r.Enabled("ha"))
}

func guestStuck(r *run, c outage.GuestStuck) (message, fix prose.Text) {
	verb := "recover"
	if r.planning() {
		verb = "move"
	}
	why, fix := Why(c.Host.Source, c.Result)
	if len(fix) == 0 {
		fix = say("Take it out of HA, or shut it down first.")
	}
	return say("HA cannot %s %s from %s: %s.", verb, r.fateName(c.GuestFate), r.hostName(c.Host), why), fix
}

func guestFateUnknown(r *run, c outage.GuestFateUnknown) (message, fix prose.Text) {
	why, fix := Why(c.Host.Source, c.Result)
	if len(fix) == 0 {
		fix = say("Once you have checked it by hand, accept `%s`.", FormatKey(c.Key()))
	}
	return say("What becomes of %s is not known: %s.", r.fateName(c.GuestFate), why), fix
}

func (r *run) replicaLoss(c outage.Replica) prose.Text {
	age := "whose age is not known"
	if c.Age > 0 {
		age = "that is " + words.Duration(c.Age) + " old"
	}
	return say("%s makes HA start %s on %s from a copy %s. What it has written since is lost.",
		r.losing(c.Host), r.fateName(c.GuestFate), peer(c.Host.Source, c.Job.Target), age)
}

func mendReplication(c outage.Replica) prose.Text {
	if !c.Job.Enabled {
		return say("Its replication is disabled. Enable it: `pvesr enable %s`", c.Job.ID)
	}
	return say("Its replication fails or is late. To see why, run on %s: `pvesr status`", peer(c.Host.Source, c.Host.Name))
}

func startsFromReplica(r *run, c outage.StartsFromReplica) (message, fix prose.Text) {
	return r.replicaLoss(c.Replica), say("A migration loses nothing, so migrate it first.")
}

func startsFromStaleReplica(r *run, c outage.StartsFromStaleReplica) (message, fix prose.Text) {
	return r.replicaLoss(c.Replica), mendReplication(c.Replica)
}

// heldGuests returns those that would not move even if their host were emptied first, so that advice suggests no move that would fail.
func (r *run) heldGuests(h *placement.Host, all []*proxmox.Guest) []*proxmox.Guest {
	moves := map[*proxmox.Guest]bool{}
	for _, result := range r.model.Empty(h, guests.Options{CopyDisks: true}).Results {
		moves[result.Guest] = result.Moves()
	}
	return slices.DeleteFunc(slices.Clone(all), func(g *proxmox.Guest) bool { return moves[g] })
}

func guestsStop(r *run, c outage.GuestsStop) (message, fix prose.Text) {
	switch held := r.heldGuests(c.Host, c.Guests); {
	case len(held) == 0:
		fix = say("Migrate what must stay up.")
	case len(held) < len(c.Guests):
		fix = say("Migrate what must stay up, though %s cannot move.", r.guestNames(c.Host.Source, held))
	default:
		fix = say("None can migrate as it is.")
	}
	for _, k := range r.outcome.Kubernetes {
		undrained := slices.DeleteFunc(slices.Clone(k.Nodes), func(n *placement.Node) bool { return n.Drained() || !slices.Contains(c.Guests, n.Guest) })
		if len(undrained) > 0 {
			fix = say("%s Drain each node that stays: %s.", fix, r.of(k.Cluster.Source, nodeNames(k.Cluster.Source, undrained)))
		}
	}
	return say("%s stops %s until it is back.", r.losing(c.Host), r.guestNames(c.Host.Source, c.Guests)), say("%s The plan has the steps.", fix)
}

func haGuestsStop(r *run, c outage.HAGuestsStop) (message, fix prose.Text) {
	message = say("%s interrupts %s, which HA manages.", r.losing(c.Host), r.guestNames(c.Host.Source, c.Guests))
	if c.Proxmox.PlainReboot == guests.RebootFreezes {
		message = say("%s In a plain reboot, HA waits for the host to come back.", message)
	}
	switch held := r.heldGuests(c.Host, c.Guests); {
	case len(held) > 0:
		return message, say("HA maintenance would not move %s. The plan says why.", r.guestNames(c.Host.Source, held))
	case c.Host.Maintenance == maybe.Yes:
		return message, say("The host is in HA maintenance, so wait until it is empty.")
	}
	return message, say("Put the host in HA maintenance first, so that HA migrates its guests.")
}

func otherHostsDown(_ *run, c outage.OtherHostsDown) (message, fix prose.Text) {
	p := c.Proxmox
	return say("%s %s down or shutting down already, and this answer counts on nothing there.", peers(p.Source, p.Absent), isOrAre(len(p.Absent))),
		say("Wait until the cluster is whole, if you can.")
}

func assumedZFSCache(*run, outage.CacheGivesWay) (message, fix prose.Text) {
	return say("The HA guests fit on the other hosts only if the ZFS cache there shrinks, which this answer takes it to do."),
		say("Check that zfs_arc_min is not set high on them.")
}
