package pvetest

import "slices"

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
