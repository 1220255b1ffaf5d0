package guests

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// method is how a guest gets to another host.
type method uint8

const (
	live     method = iota
	offline         // also a container's restart
	recovery        // only the config moves, and the guest starts from what the target has
)

// migration returns the method by which a guest migrates as it is now.
func migration(g *proxmox.Guest) method {
	if g.Kind == proxmox.QEMU && g.HoldsMemory() != maybe.No {
		return live
	}
	return offline
}

// arrival is the host that a guest goes to, and the disks that must be copied there.
type arrival struct {
	to     *host
	copied []*proxmox.Volume
}

// move is one guest going to one host.
type move struct {
	arrival
	cluster *Cluster
	guest   *proxmox.Guest
	from    *host
	method  method
	ha      bool // HA makes it, and so forces what a person must ask for

	obstacle   *Obstacle // nil if it works
	passed     int       // the number of checks before the obstacle
	notChecked []string

	localDisks  bool
	usesReplica bool // the target has a copy of a disk, which the guest starts from or brings up to date
}

// try checks a move. It looks at neither memory nor locks.
func (c *Cluster) try(g *proxmox.Guest, to *host, how method, ha bool) move {
	m := move{arrival: arrival{to: to}, cluster: c, guest: g, from: c.byName[g.Host], method: how, ha: ha}
	if g.Config == nil {
		m.obstacle = &Obstacle{Code: ConfigUnread}
		return m
	}
	m.check(m.checkDevices, m.checkVolumes, m.checkSnippets, m.checkReplication, m.checkCPU, m.checkBridges, m.checkAgent)
	if how == live && m.to.olderThan(m.from) {
		m.doubt(TargetVersion)
	}
	return m
}

// check runs checks until one finds an obstacle.
func (m *move) check(checks ...func() *Obstacle) {
	for _, check := range checks {
		if m.obstacle != nil {
			return
		}
		m.obstacle = check()
		if m.obstacle == nil {
			m.passed++
		} else {
			m.obstacle.Host = m.to.Name
		}
	}
}

func (m *move) doubt(what string) { m.notChecked = append(m.notChecked, what) }

func (m *move) result() Result {
	if m.obstacle != nil {
		return m.obstacle.result(m.guest, m.ha)
	}
	r := Result{
		Guest: m.guest, Fate: Restarts, Target: m.to.Name, HA: m.ha,
		LocalDisks: m.localDisks, Copies: len(m.copied) > 0,
	}
	r.addReplica(m)
	if m.method == live {
		r.Fate = Migrates
	}
	return r
}

// checkGuest returns what keeps a guest from every host, whatever its hardware.
func (c *Cluster) checkGuest(g *proxmox.Guest, quorate bool) *Obstacle {
	switch {
	case g.HoldsMemory() == maybe.Unknown:
		return &Obstacle{Code: StateUnknown}
	case c.pve.HA == nil:
		return &Obstacle{Code: HAUnread}
	case len(c.hosts) == 1:
		return &Obstacle{Code: OnlyHost}
	case !quorate:
		return &Obstacle{Code: NoQuorum}
	}
	return nil
}

// checkLock lets pass the locks that will be gone by the time of the move.
func checkLock(g *proxmox.Guest, gone ...string) *Obstacle {
	if g.Lock == "" || slices.Contains(gone, g.Lock) {
		return nil
	}
	return &Obstacle{Code: Locked, Name: g.Lock}
}

// checkAgent finds a target on which HA would freeze the guest.
func (m *move) checkAgent() *Obstacle {
	if m.ha && m.cluster.pve.HAAgentStopped(m.to.Host) {
		return &Obstacle{Code: AgentStopped}
	}
	return nil
}

func (m *move) checkBridges() *Obstacle {
	for _, bridge := range m.guest.Config.Bridges {
		switch {
		case slices.Contains(m.to.Bridges, bridge), m.to.proven().bridges[bridge]:
			continue
		case m.to.Bridges != nil && slices.Contains(m.from.Bridges, bridge):
			return &Obstacle{Code: LacksBridge, Name: bridge}
		}
		// Proxmox lists only the bridges that the token may see.
		m.doubt(Bridges)
	}
	return nil
}
