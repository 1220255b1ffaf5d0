// Package ceph says whether the Ceph of a Proxmox cluster keeps serving when hosts
// go away. It goes by placement groups, monitors and pools, and not by HEALTH_OK:
// noout alone is a warning, and a pool that one host would stop is healthy.
package ceph

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Presence says whether a cluster has a Ceph, and whether it could be read.
type Presence uint8

// The values of a Presence.
const (
	None   Presence = iota
	Unread          // there is one, or may be: it is not checked
	Read
)

// PresenceIn returns the presence of Ceph in c.
func PresenceIn(c *proxmox.Cluster) Presence {
	switch {
	case c.Ceph.Status != nil:
		return Read
	case c.Ceph.Exists:
		return Unread
	}
	return None
}

// Outcome is what the loss of some hosts does to Ceph.
type Outcome struct {
	Presence Presence
	// Survives says that the hosts can stop and no I/O stops with them. It is
	// unknown, with no reasons, unless Presence is Read.
	Survives maybe.Bool
	Reasons  []Reason // why Survives is not Yes
	// Setbacks are the flags that keep Ceph from becoming whole again once the hosts are back.
	Setbacks []FlagSet
}

// Assess works out the loss of the named hosts, all at once.
func Assess(c *proxmox.Cluster, hosts []string) Outcome {
	o := Outcome{Presence: PresenceIn(c)}
	if o.Presence != Read {
		return o
	}
	o.Reasons = reasons(c, hosts)
	if c.Ceph.Layout != nil {
		o.Setbacks = loss{c.Ceph, func(host string) bool { return slices.Contains(hosts, host) }}.checkRecovery()
	}
	switch {
	case len(o.Reasons) == 0:
		o.Survives = maybe.Yes
	case slices.ContainsFunc(o.Reasons, func(r Reason) bool { return r.Certain() }):
		o.Survives = maybe.No
	}
	return o
}

func reasons(c *proxmox.Cluster, hosts []string) []Reason {
	switch layout := c.Ceph.Layout; {
	case len(c.Ceph.PausedBy()) > 0:
		return []Reason{Paused{Flags: c.Ceph.PausedBy()}}
	case layout == nil:
		return []Reason{LayoutUnread{Failure: c.Ceph.LayoutFailure}}
	}
	named := func(host string) bool { return slices.Contains(hosts, host) }
	if found := (loss{c.Ceph, named}).reasons(); len(found) > 0 {
		return found
	}
	// Ceph takes a while to notice a dead host. And a daemon outside the cluster
	// may run in one of its guests.
	online := func(host string) bool { return c.Host(host) != nil && c.Host(host).Up() }
	worst := loss{c.Ceph, func(host string) bool { return named(host) || !online(host) }}
	doubtful := daemonsOn(c.Ceph.Layout, func(host string) bool { return !online(host) && !named(host) })
	if len(doubtful) == 0 || !worst.takesFrom(hosts) || len(worst.reasons()) == 0 {
		return nil
	}
	return []Reason{DaemonsElsewhere{Daemons: doubtful}}
}

// loss is a Ceph without the daemons of some hosts.
type loss struct {
	proxmox.Ceph
	lost func(host string) bool
}

func (l loss) reasons() []Reason {
	return slices.Concat(l.checkFlags(), l.checkGroups(), l.checkMonitors(), l.checkPools(), l.checkMetadataServers())
}

// takesFrom reports whether the hosts run a daemon, or may run one whose host is unknown.
func (l loss) takesFrom(hosts []string) bool {
	return len(daemonsOn(l.Layout, func(host string) bool { return host == "" || slices.Contains(hosts, host) })) > 0
}

// daemonsOn names the daemons that run on the matching hosts.
func daemonsOn(layout *proxmox.CephLayout, match func(host string) bool) []string {
	var names []string
	for _, m := range layout.Monitors {
		if m.InQuorum && match(m.Host) {
			names = append(names, "mon."+m.Name)
		}
	}
	for _, m := range layout.MetadataServers {
		if match(m.Host) {
			names = append(names, "mds."+m.Name)
		}
	}
	for _, osd := range layout.OSDs {
		if osd.Up && match(osd.Host) {
			names = append(names, fmt.Sprint("osd.", osd.ID))
		}
	}
	return names
}
