package proxmox

import (
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// PartQDevice says whether a QDevice is configured, and which hosts get its vote. Only the API has it.
const PartQDevice = "qdevice"

// Quorum is how a cluster votes.
type Quorum struct {
	Votes   map[string]int // by host
	TwoNode bool           // corosync's two_node: one of two is enough
	Device  *QDevice       // nil without one
	// DeviceUnsure says that a QDevice may be configured though Device is nil. Only the
	// part qdevice tells a cluster without one from a cluster whose daemon is dead.
	DeviceUnsure bool
}

// QDevice is an external voter.
type QDevice struct {
	Votes     int
	Connected maybe.Bool // to the host that was asked
	// GetsVote says, by host, whether it gets the device's vote. A host that is left out is not known.
	GetsVote map[string]bool

	// As the API gives them.
	Model, Algorithm, Address, TieBreaker, State string
}

// QDeviceReport is what corosync itself says of a QDevice.
type QDeviceReport struct {
	Configured bool
	Votes      int
	GetsVote   map[string]bool // as in QDevice
}

// WithReport returns a copy of q, which may be nil, that has the report's facts too.
func (q *Quorum) WithReport(report QDeviceReport) *Quorum {
	if q == nil {
		return nil
	}
	merged := *q
	merged.DeviceUnsure = false
	if !report.Configured {
		return &merged
	}
	device := QDevice{Connected: maybe.No} // the host that was asked has no daemon to answer
	if q.Device != nil {
		device = *q.Device
	}
	device.Votes = report.Votes
	device.GetsVote = report.GetsVote
	merged.Device = &device
	return &merged
}

// GetsDeviceVote says whether a host gets the vote of the cluster's QDevice. Each host has a daemon of its own for that.
func (c *Cluster) GetsDeviceVote(host string) maybe.Bool {
	if c.Quorum == nil || c.Quorum.Device == nil {
		return maybe.No
	}
	device := c.Quorum.Device
	gets, seen := device.GetsVote[host]
	switch {
	case host == c.Local && device.Connected != maybe.Unknown:
		return device.Connected // this is newer than the report
	case seen:
		return maybe.Is(gets)
	}
	return maybe.Unknown
}

// HostsWithoutDeviceVote returns the online hosts that are known to get no vote from a QDevice that is configured.
func (c *Cluster) HostsWithoutDeviceVote() []string {
	if c.Quorum == nil || c.Quorum.Device == nil {
		return nil
	}
	var hosts []string
	for i := range c.Hosts {
		if h := &c.Hosts[i]; h.State == Online && c.GetsDeviceVote(h.Name) == maybe.No {
			hosts = append(hosts, h.Name)
		}
	}
	return hosts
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
