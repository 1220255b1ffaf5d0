package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func quorumSurvives(c *proxmox.Cluster, lost func(*proxmox.Host) bool) maybe.Bool {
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
		if h.State == proxmox.Online && !lost(h) {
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

// QDeviceDown reports whether the cluster has a QDevice that is known to give no vote.
func QDeviceDown(c *proxmox.Cluster) bool {
	return c.Quorum != nil && c.Quorum.Device != nil && c.Quorum.Device.Connected == maybe.No
}
