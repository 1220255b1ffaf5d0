package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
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
	r.add(g.subject(), fmt.Sprintf("%s cuts short the task that holds the %s lock of %s.", r.losing(c.Host), g.Lock, r.guestName(g.Guest)), "Wait for it to end.")
}

func guestsStop(r *run, c *outage.Cause) {
	if c.Kind == outage.GuestsStop {
		r.add(hostsSubject(c.Host), fmt.Sprintf("%s stops %s until it is back.", r.losing(c.Host), r.guestNames(c.Guests)),
			"Migrate what must stay up, and drain the nodes among them.")
		return
	}
	r.add(hostsSubject(c.Host), fmt.Sprintf("%s interrupts %s, which HA manages.", r.losing(c.Host), r.guestNames(c.Guests)),
		"Put the host in HA maintenance first, so that HA migrates its guests.")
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
