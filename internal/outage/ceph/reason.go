package ceph

import (
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Reason is one thing that stands in the way of losing the hosts.
type Reason interface {
	// Certain reports whether it makes the answer no, rather than unknown.
	Certain() bool
}

type certain struct{}

func (certain) Certain() bool { return true }

type uncertain struct{}

func (uncertain) Certain() bool { return false }

// Paused is a Ceph that serves no I/O as it is.
type Paused struct {
	certain
	Flags []string
}

// FlagSet is a flag that covers an OSD of the hosts, and does harm when that stops or returns.
type FlagSet struct {
	certain
	Flag string
	On   string // an OSD, a CRUSH bucket or a device class; empty for the whole cluster
}

// GroupsNotReady are placement groups that could not spare an OSD.
type GroupsNotReady struct {
	certain
	Groups    []proxmox.CephGroups
	Total     int
	NeedClean bool // else they need only be active
}

// MonitorsMinority says that no majority of the monitors would be left.
type MonitorsMinority struct {
	certain
	Left, Total int
	// OutOfQuorum are the monitors on other hosts that would make a majority if they came back. It is empty if they would not.
	OutOfQuorum []string
}

// PoolBelowMinSize is a pool that can be left with too few copies to serve I/O.
type PoolBelowMinSize struct {
	certain
	Pool proxmox.CephPool
	Left int
	// CopiesShareHost says that one host alone can hold too many of the copies.
	CopiesShareHost bool
}

// NoStandby says that no metadata server would take over from these.
type NoStandby struct {
	certain
	Daemons []string
}

// LayoutUnread says that Ceph's status is known, and not its OSDs, monitors and pools.
type LayoutUnread struct {
	uncertain
	Failure *health.Error // may be nil
}

// NoManager says that the state of the placement groups is not current.
type NoManager struct{ uncertain }

// NoPools says that the list of pools is empty. Every working Ceph has at least the manager's own.
type NoPools struct{ uncertain }

// RuleNotUnderstood is a pool whose CRUSH rule cannot be followed.
type RuleNotUnderstood struct {
	uncertain
	Pool string
	OSDs []int // of the hosts
}

// FlagNotUnderstood is a flag whose effect is not known.
type FlagNotUnderstood struct {
	uncertain
	Flag string
}

// DaemonsElsewhere are daemons that Ceph would depend on, and that no host which is up is known to run.
type DaemonsElsewhere struct {
	uncertain
	Daemons []string
}
