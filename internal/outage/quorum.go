package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// quorumAssessor says whether Proxmox keeps its own quorum.
func quorumAssessor() assessor {
	undecided := func(p *ProxmoxOutcome) bool { return p.QuorumSurvives == maybe.Unknown }
	return assessor{
		needs: []need{
			{part: proxmox.PartQuorum, gap: GapQuorum, inProxmox: (*ProxmoxOutcome).hasPeers, required: true},
			{
				part: proxmox.PartQDevice, gap: GapQuorum, required: true, dispensable: true,
				inProxmox: func(p *ProxmoxOutcome) bool { return undecided(p) && p.deviceUnseen() },
			},
			{
				part: proxmox.PartQDevice, gap: GapQDevice, dispensable: true,
				inProxmox: func(p *ProxmoxOutcome) bool { return !undecided(p) && p.deviceUnseen() },
			},
		},
		proxmox: assessQuorum,
	}
}

func assessQuorum(a *assessment, p *ProxmoxOutcome) {
	c := p.Source.Cluster
	voteless := slices.DeleteFunc(c.HostsWithoutDeviceVote(), func(name string) bool { return p.loses(c.Host(name)) })
	if len(voteless) > 0 {
		a.add(QDeviceDisconnected{Proxmox: p, Hosts: voteless})
	}
	// A lone host has no peer that needs its vote, and one that is off gives none.
	takesVote := p.hasPeers() && slices.ContainsFunc(p.Hosts, func(h *placement.Host) bool { return h.State == proxmox.Online })
	switch {
	case !c.Quorate:
		a.add(NoQuorum{Proxmox: p})
	case takesVote && p.QuorumSurvives == maybe.No:
		a.add(QuorumStops{Proxmox: p})
	case takesVote && p.QuorumSurvives == maybe.Unknown && !a.hasGap(GapQuorum):
		a.add(QuorumUnknown{Proxmox: p})
	}
}

// survivors returns the hosts that are up afterwards.
func (p *ProxmoxOutcome) survivors() []string {
	var names []string
	for i := range p.Source.Cluster.Hosts {
		if h := &p.Source.Cluster.Hosts[i]; h.Up() && !p.loses(h) {
			names = append(names, h.Name)
		}
	}
	return names
}

// deviceVote says whether all survivors get the QDevice's vote. Each counts votes by itself, and one that falls short is fenced.
func (p *ProxmoxOutcome) deviceVote() maybe.Bool {
	survivors := p.survivors()
	all := maybe.Is(len(survivors) > 0)
	for _, name := range survivors {
		switch p.Source.Cluster.GetsDeviceVote(name) {
		case maybe.No:
			return maybe.No
		case maybe.Unknown:
			all = maybe.Unknown
		}
	}
	return all
}

// mayHaveDevice reports whether a QDevice may be configured, though the host that was asked shows none.
// Where a proxy hides the one reply that would tell, the cluster is taken to be as it seems.
func (p *ProxmoxOutcome) mayHaveDevice() bool {
	q := p.Source.Cluster.Quorum
	return q != nil && q.DeviceUnsure && p.hasPeers() && !p.Source.Skipped.Unsupported(proxmox.PartQDevice)
}

// deviceUnseen reports whether there is or may be a QDevice, and it is not known whether the survivors get its vote.
func (p *ProxmoxOutcome) deviceUnseen() bool {
	return p.mayHaveDevice() || p.deviceVote() == maybe.Unknown
}

func (p *ProxmoxOutcome) quorumSurvives() maybe.Bool {
	c := p.Source.Cluster
	q := c.Quorum
	switch {
	case c.Standalone:
		return maybe.No
	case q == nil || !c.Quorate: // a minority cannot tell which of the others are up
		return maybe.Unknown
	}
	for i := range c.Hosts {
		if _, listed := q.Votes[c.Hosts[i].Name]; !listed && c.Hosts[i].State == proxmox.Online {
			return maybe.Unknown
		}
	}
	left := 0
	for _, name := range p.survivors() {
		left += q.Votes[name]
	}
	switch {
	case q.Device != nil:
		return majorityWithDevice(left, q.HostVotes(), q.Device.Votes, p.deviceVote())
	case q.TwoNode && len(q.Votes) == 2:
		return maybe.Is(left > 0)
	}
	withoutDevice := maybe.Is(2*left > q.HostVotes())
	if p.mayHaveDevice() && p.majorityWithUnseenDevice(left) != withoutDevice {
		return maybe.Unknown
	}
	return withoutDevice
}

// majorityWithUnseenDevice counts the votes as they would be with a QDevice whose daemon is dead on the host that was asked.
func (p *ProxmoxOutcome) majorityWithUnseenDevice(left int) maybe.Bool {
	c := p.Source.Cluster
	// These are the algorithms that Proxmox sets up.
	algorithm := "ffsplit"
	if len(c.Hosts)%2 == 1 {
		algorithm = "lms"
	}
	getsVote := maybe.Unknown
	if left == 0 || slices.Contains(p.survivors(), c.Local) {
		getsVote = maybe.No
	}
	return majorityWithDevice(left, c.Quorum.HostVotes(), proxmox.DeviceVotes(algorithm, len(c.Hosts)), getsVote)
}

// majorityWithDevice says whether more than half of all votes are left. The device's votes count among all, given or not.
func majorityWithDevice(left, hostVotes, deviceVotes int, getsVote maybe.Bool) maybe.Bool {
	total := hostVotes + deviceVotes
	switch {
	case 2*left > total:
		return maybe.Yes
	case 2*(left+deviceVotes) > total:
		return getsVote
	}
	return maybe.No
}

// NoQuorum says that the cluster has no quorum as it is.
type NoQuorum struct {
	harm
	Proxmox *ProxmoxOutcome
}

// Key implements Cause.
func (c NoQuorum) Key() Key {
	return Key{"quorum_lost", stack.Subject{PVECluster: c.Proxmox.Source.Name}}
}

// QuorumStops says that the hosts that are left would have no quorum.
type QuorumStops struct {
	harm
	Proxmox *ProxmoxOutcome
}

// Key implements Cause.
func (c QuorumStops) Key() Key { return Key{"loss_quorum", c.Proxmox.Subject()} }

// QDeviceDisconnected names the hosts that are left and get no vote from the QDevice.
type QDeviceDisconnected struct {
	cost
	Proxmox *ProxmoxOutcome
	Hosts   []string
}

// Key implements Cause.
func (c QDeviceDisconnected) Key() Key {
	return Key{"qdevice_disconnected", stack.Subject{PVECluster: c.Proxmox.Source.Name}}
}

// QuorumUnknown says that the votes that would be left are not known.
type QuorumUnknown struct {
	gap
	Proxmox *ProxmoxOutcome
}

// Key implements Cause.
func (c QuorumUnknown) Key() Key { return gapKey(LossUnknown, c.Proxmox.Subject(), GapQuorum) }
