package guests

import (
	"fmt"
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

// obstacle is what keeps a guest from a host. One with no reason is something unknown.
type obstacle struct {
	reason      Reason
	why, remedy string
}

func blocked(reason Reason, remedy, why string, args ...any) *obstacle {
	return &obstacle{reason, fmt.Sprintf(why, args...), remedy}
}

func unknown(why string, args ...any) *obstacle { return &obstacle{why: fmt.Sprintf(why, args...)} }

// result returns the Result of a guest that does not get past the obstacle.
func (b *obstacle) result(g *proxmox.Guest, ha bool) Result {
	r := Result{Guest: g, Fate: Stops, Reason: b.reason, HA: ha, Why: b.why, Remedy: b.remedy}
	switch {
	case b.reason == "":
		r.Fate = Unknown
	case ha:
		r.Fate = Stuck
	}
	return r
}

// move is one guest going to one host.
type move struct {
	cluster  *Cluster
	guest    *proxmox.Guest
	from, to *host
	method   method
	ha       bool // HA makes it, and so forces what a person must ask for

	obstacle   *obstacle // nil if it works
	passed     int       // the number of checks before the obstacle
	notChecked []string

	localDisks, fromReplica bool
	copied                  []*proxmox.Volume
}

// try checks a move. It looks at neither memory nor locks.
func (c *Cluster) try(g *proxmox.Guest, to *host, how method, ha bool) *move {
	m := &move{cluster: c, guest: g, from: c.byName[g.Host], to: to, method: how, ha: ha}
	if g.Config == nil {
		m.obstacle = unknown("its config has not been read")
		return m
	}
	m.check(m.checkDevices, m.checkVolumes, m.checkReplication, m.checkCPU, m.checkBridges)
	if how == live && m.to.olderThan(m.from) {
		m.doubt(TargetVersion)
	}
	return m
}

// check runs checks until one finds an obstacle.
func (m *move) check(checks ...func() *obstacle) {
	for _, check := range checks {
		if m.obstacle != nil {
			return
		}
		m.obstacle = check()
		if m.obstacle == nil {
			m.passed++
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
		LocalDisks: m.localDisks, Copies: len(m.copied) > 0, FromReplica: m.fromReplica,
	}
	if m.method == live {
		r.Fate = Migrates
	}
	return r
}

// checkGuest returns what keeps a guest from every host, whatever its hardware.
func (c *Cluster) checkGuest(g *proxmox.Guest, quorate bool) *obstacle {
	switch {
	case g.HoldsMemory() == maybe.Unknown:
		return unknown("its state is unknown")
	case c.pve.HA == nil:
		return unknown("the status of HA has not been read")
	case len(c.hosts) == 1:
		return blocked(NotHA, "", "there is no other host")
	case !quorate:
		return blocked(Quorum, "Bring back the hosts that are away, or add a QDevice.", "the cluster has no quorum, so no guest can move or start")
	}
	return nil
}

// checkLock lets pass the locks that will be gone by the time of the move.
func checkLock(g *proxmox.Guest, gone ...string) *obstacle {
	if g.Lock == "" || slices.Contains(gone, g.Lock) {
		return nil
	}
	return blocked(Lock, "Wait for the task that holds the lock to end, or unlock the guest if there is none.", "it has the lock %s", g.Lock)
}

func noHost() *obstacle {
	return blocked(Memory, "Bring another host back, or end its maintenance.", "no other host is online and out of maintenance")
}

func (m *move) checkBridges() *obstacle {
	for _, bridge := range m.guest.Config.Bridges {
		switch {
		case slices.Contains(m.to.Bridges, bridge):
			continue
		case m.to.Bridges != nil && slices.Contains(m.from.Bridges, bridge):
			return blocked(Network, "Create the bridge there.", "%s has no bridge %s", m.to.Name, bridge)
		}
		// Proxmox lists only the bridges that the token may see.
		m.doubt(Bridges)
	}
	return nil
}
