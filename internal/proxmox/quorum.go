package proxmox

import (
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Quorum is how a cluster votes.
type Quorum struct {
	Votes   map[string]int // by host
	TwoNode bool           // corosync's two_node: one of two is enough
	Device  *QDevice       // nil without one
	// DeviceUnsure says that a QDevice may be configured though Device is nil. The
	// API gives one answer for none and for one whose daemon is dead.
	DeviceUnsure bool
}

// QDevice is an external voter.
type QDevice struct {
	Votes     int
	Connected maybe.Bool

	// As the API gives them.
	Model, Algorithm, Address, TieBreaker, State string
}

// DeviceVotes returns the votes that corosync gives a QDevice by default.
func DeviceVotes(algorithm string, hosts int) int {
	if strings.EqualFold(algorithm, "lms") {
		return hosts - 1
	}
	return 1
}

// doubtPeers marks as unknown the hosts that a host without quorum cannot judge.
func (c *Cluster) doubtPeers() {
	if c.Quorate {
		return
	}
	online := 0
	for i := range c.Hosts {
		if h := &c.Hosts[i]; h.State == Online {
			online++
		} else {
			h.State = Unknown // healthy peers look offline from here
		}
	}
	// A majority would have quorum, so the list dates from before corosync died.
	if 2*online > len(c.Hosts) {
		c.LoseContact()
	}
}

// LoseContact makes this the cluster of a member whose corosync does not run. It
// has no quorum, and knows nothing of its peers.
func (c *Cluster) LoseContact() {
	c.Quorate = false
	for i := range c.Hosts {
		if h := &c.Hosts[i]; h.Name != c.Local {
			h.State = Unknown
		}
	}
}

// AddPeers corrects a host that calls itself standalone, as a member does until
// it has reached corosync. The name is empty if it is unknown.
func (c *Cluster) AddPeers(name string, members []string) {
	c.Name, c.Standalone = name, false
	for _, member := range members {
		if member != c.Local {
			c.Hosts = append(c.Hosts, Host{Name: member})
		}
	}
	c.LoseContact()
}

// HostVotes returns the votes of all hosts, without a QDevice's.
func (q *Quorum) HostVotes() int {
	sum := 0
	for _, votes := range q.Votes {
		sum += votes
	}
	return sum
}
