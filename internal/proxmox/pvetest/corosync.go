package pvetest

import (
	"fmt"
	"slices"
	"strings"
)

// KillCorosync leaves the host with its present view of its peers, until StartCorosync.
func (c *Cluster) KillCorosync(host string) {
	last := c.clone()
	last.Time = c.now()
	c.Host(host).lastView = last
}

// StartCorosync brings the host back into the cluster.
func (c *Cluster) StartCorosync(host string) {
	c.Host(host).lastView, c.Host(host).NoCorosync = nil, false
}

func (h *Host) isolated() bool { return h.NoCorosync || h.lastView != nil }

func (c *Cluster) clone() *Cluster {
	copied := *c
	copied.Hosts, copied.Guests = slices.Clone(c.Hosts), slices.Clone(c.Guests)
	return &copied
}

// seenFrom returns the cluster as the host's pmxcfs has it.
func (c *Cluster) seenFrom(host string) *Cluster {
	if !slices.ContainsFunc(c.Hosts, func(h Host) bool { return h.isolated() }) {
		return c
	}
	seen, self := c.clone(), c.Host(host)
	for i := range seen.Hosts {
		peer := &seen.Hosts[i]
		switch last := self.lastView; {
		case peer.Name == host:
			continue
		case self.NoCorosync:
			peer.Offline, peer.Silent = true, true
		case last != nil:
			*peer = *last.Host(peer.Name)
			peer.Age += c.now() - last.Time
		default:
			peer.Offline = peer.Offline || peer.isolated()
		}
	}
	for i := range seen.Guests {
		if g := &seen.Guests[i]; self.lastView != nil && g.Host != host && self.lastView.Guest(g.VMID) != nil {
			*g = *self.lastView.Guest(g.VMID)
		}
	}
	return seen
}

// report is the part of a host's system report that is about corosync, amid some of the rest.
func (c *Cluster) report() string {
	var members, nodes strings.Builder
	for i := range c.Hosts {
		h := &c.Hosts[i]
		fmt.Fprintf(&nodes, "  node {\n    name: %s\n    nodeid: %d\n  }\n", h.Name, i+1)
		flags := "NR"
		switch {
		case c.QDevice == "":
			flags = ""
		case slices.Contains(c.QDeviceStoppedOn, h.Name) || c.QDevice == QDeviceDead:
		case c.QDevice == "Connected":
			flags = "A,V,NMW"
		default:
			flags = "A,NV,NMW"
		}
		if !h.Offline {
			fmt.Fprintf(&members, "0x%08x %10d %10s %s\n", i+1, max(h.Votes, 1), flags, hostAddress(i))
		}
	}
	device := ""
	if c.QDevice != "" {
		device = "  device {\n    model: net\n    net {\n      algorithm: ffsplit\n    }\n    votes: 1\n  }\n"
		members.WriteString("0x00000000          0            Qdevice (votes 1)\n")
	}
	return "\n==== general system info ====\n\n# hostname\nsecret-name\n\n==== info about cluster ====\n\n" +
		"# pvecm status\nMembership information\n----------------------\n    Nodeid      Votes    Qdevice Name\n" + members.String() +
		"\n# cat /etc/pve/corosync.conf 2>/dev/null\nnodelist {\n" + nodes.String() + "}\nquorum {\n" + device + "}\n\n==== info about hardware ====\n"
}
