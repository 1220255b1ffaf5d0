package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func noRoomForGuests(r *run, c *outage.Cause) {
	p := c.Proxmox
	r.add(hostsSubject(p.Hosts...),
		fmt.Sprintf("%s leaves the other hosts %s short for its HA guests.", r.losing(p.Hosts...), words.Quantity(maybe.Of(-p.HAHeadroom.Value), words.Byte)),
		"Free memory on them, or take a guest out of HA.")
}

func taskInterrupted(r *run, c *outage.Cause) {
	g := guest{c.Guests[0], c.Host.Source}
	r.add(g.subject(), fmt.Sprintf("%s cuts short the task that holds the %s lock of %s.", r.losing(c.Host), g.Lock, r.GuestName(g.Guest)), "Wait for it to end.")
}

func hostOverfilled(r *run, c *outage.Cause) {
	over := c.Overfill
	r.add(hostsSubject(c.Proxmox.Hosts...),
		fmt.Sprintf("%s makes HA send %s to %s, which is %s short for that.",
			r.losing(c.Proxmox.Hosts...), r.guestNames(over.Guests), over.Host.Name, words.Quantity(maybe.Of(over.Short), words.Byte)),
		"Free memory there, or steer them elsewhere with an HA rule.")
}

func fateSubject(c *outage.Cause) Subject { return guest{c.Fate.Guest, c.Host.Source}.subject() }

// guestAtRisk leaves disarmed HA, which holds every guest, to its own check.
func guestAtRisk(r *run, c *outage.Cause) {
	if c.Fate.Reason != guests.HADisarmed {
		guestStuck(r, c)
	}
}

func guestStuck(r *run, c *outage.Cause) {
	verb := "recover"
	if r.planning() {
		verb = "move"
	}
	r.add(fateSubject(c), fmt.Sprintf("HA cannot %s %s from %s: %s.", verb, r.GuestName(c.Fate.Guest), r.hostName(c.Host), c.Fate.Why),
		cmp.Or(c.Fate.Remedy, "Take it out of HA, or shut it down first."))
}

func guestsStop(r *run, c *outage.Cause) {
	held := slices.DeleteFunc(slices.Clone(c.Guests), func(g *proxmox.Guest) bool { return c.Proxmox.IfEmptied(g).Moves() })
	if c.Kind == outage.HAGuestsStop {
		haGuestsStop(r, c, held)
		return
	}
	var advice []string
	switch {
	case len(held) == 0:
		advice = append(advice, "Migrate what must stay up.")
	case len(held) < len(c.Guests):
		advice = append(advice, "Migrate what must stay up, though "+r.guestNames(held)+" cannot move.")
	default:
		advice = append(advice, "None can migrate as it is.")
	}
	if nodes := r.undrained(c.Guests); len(nodes) > 0 {
		advice = append(advice, "Drain each node that stays: "+nodeNames(nodes)+".")
	}
	r.add(hostsSubject(c.Host), fmt.Sprintf("%s stops %s until it is back.", r.losing(c.Host), r.guestNames(c.Guests)),
		strings.Join(append(advice, "The plan command has the steps."), " "))
}

// undrained returns the nodes in the guests that have pods which a drain would evict.
func (r *run) undrained(in []*proxmox.Guest) []*placement.Node {
	var nodes []*placement.Node
	for _, k := range r.outcome.Kubernetes {
		for _, n := range k.Nodes {
			if slices.Contains(in, n.Guest) && !n.Drained() {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

func haGuestsStop(r *run, c *outage.Cause, held []*proxmox.Guest) {
	message := fmt.Sprintf("%s interrupts %s, which HA manages.", r.losing(c.Host), r.guestNames(c.Guests))
	if c.Proxmox.PlainReboot() == guests.RebootFreezes {
		message += " In a plain reboot, HA waits for the host to come back."
	}
	fix := "Put the host in HA maintenance first, so that HA migrates its guests."
	switch {
	case len(held) > 0:
		fix = "HA maintenance would not move " + r.guestNames(held) + ". The plan command says why."
	case c.Host.Maintenance == maybe.Yes:
		fix = "The host is in HA maintenance, so wait until it is empty."
	}
	r.add(hostsSubject(c.Host), message, fix)
}

func otherHostsDown(r *run, c *outage.Cause) {
	p := c.Proxmox
	r.add(Subject{PVECluster: p.Source.Name}, fmt.Sprintf("%s %s down already, and this answer counts on nothing there.", words.Join(p.Absent, "and"), isOrAre(len(p.Absent))),
		"Wait until the cluster is whole, if you can.")
}

func assumedZFSCache(r *run, c *outage.Cause) {
	r.add(hostsSubject(c.Proxmox.Hosts...), "The HA guests fit on the other hosts only if the ZFS cache there shrinks, which this answer takes it to do.",
		"Check that zfs_arc_min is not set high on them.")
}
