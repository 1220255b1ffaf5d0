package placement

import (
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// hostLosses gives the answers that need no Kubernetes.
func hostLosses(source *proxmox.Snapshot) []Host {
	c := source.Cluster
	hosts := make([]Host, len(c.Hosts))
	byName := make(map[string]*Host, len(hosts))
	for i := range c.Hosts {
		h := &c.Hosts[i]
		room := freeElsewhere(c, h).If(h.Stats.MemoryTotal.Known && c.Quorate && c.HA != nil)
		hosts[i] = Host{Host: h, Source: source, QuorumSurvives: quorumSurvives(c, h), HAHeadroom: room, Headroom: room}
		byName[h.Name] = &hosts[i]
	}
	for i := range c.Guests {
		g := &c.Guests[i]
		if g.Template || g.Running() == maybe.No {
			continue
		}
		// A guest in an unknown state has no capacity, and makes the answer unknown.
		h := byName[g.Host]
		h.Headroom = h.Headroom.Sub(g.Stats.MemoryTotal)
		if g.HAManaged() {
			h.HAHeadroom = h.HAHeadroom.Sub(g.Stats.MemoryTotal)
		}
	}
	return hosts
}

func freeElsewhere(c *proxmox.Cluster, lost *proxmox.Host) maybe.Float {
	free := maybe.Of(0)
	for i := range c.Hosts {
		if h := &c.Hosts[i]; h != lost && h.Usable() {
			free = free.Add(h.Stats.MemoryTotal.Sub(h.Stats.MemoryUsed))
		}
	}
	return free
}

func quorumSurvives(c *proxmox.Cluster, lost *proxmox.Host) maybe.Bool {
	q := c.Quorum
	switch {
	case c.Standalone:
		return maybe.No
	case q == nil || !c.Quorate: // a minority cannot tell which of the others are up
		return maybe.Unknown
	}
	total, left, doubtful := 0, 0, 0
	for _, votes := range q.Votes {
		total += votes
	}
	for i := range c.Hosts {
		h := &c.Hosts[i]
		votes, listed := q.Votes[h.Name]
		if h.State == proxmox.Online && !listed {
			return maybe.Unknown
		}
		if h.State == proxmox.Online && h != lost {
			left += votes
		}
	}
	if d := q.Device; d != nil {
		total += d.Votes
		switch {
		case left == 0: // it votes only for a host that asks
		case d.Connected == maybe.Yes:
			left += d.Votes
		case d.Connected == maybe.Unknown:
			doubtful = d.Votes
		}
	} else if q.TwoNode && len(q.Votes) == 2 {
		return maybe.Is(left > 0)
	}
	return majority(left, doubtful, total)
}

// majority says whether more than half of total are left. It is unknown if the
// doubtful ones decide it.
func majority(left, doubtful, total int) maybe.Bool {
	switch {
	case 2*left > total:
		return maybe.Yes
	case 2*(left+doubtful) > total:
		return maybe.Unknown
	}
	return maybe.No
}
