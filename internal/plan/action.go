package plan

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Action is what a step does.
type Action interface {
	// Changes are what it does to the stack, as far as that bears on the gate.
	Changes() []stack.Change
}

// unchanging is embedded by the actions that change nothing which the gate looks at.
type unchanging struct{}

func (unchanging) Changes() []stack.Change { return nil }

// Guest is a guest of a cluster, as it was when the plan was made.
type Guest struct {
	Source *proxmox.Snapshot
	*proxmox.Guest
}

// Nodes are some nodes of one Kubernetes cluster.
type Nodes struct {
	Source *kube.Snapshot
	Names  []string
}

// Replan waits until the round before has ended, and asks whether this round is still possible.
type Replan struct {
	unchanging
	After   string  // the host of the round before, as --host takes it
	Missing Missing // as in WaitWhole
}

// WaitBackups waits for the backups that run or are queued on the host.
type WaitBackups struct{ unchanging }

// WaitTask waits for the task that holds a guest's lock.
type WaitTask struct{ Guest }

// Changes implements Action.
func (a WaitTask) Changes() []stack.Change {
	return []stack.Change{stack.EndTask{PVECluster: a.Source.Name, VMID: a.VMID}}
}

// NoOut keeps Ceph from rebuilding the host's OSDs elsewhere, or lets it again.
type NoOut struct {
	unchanging
	Set    bool
	Groups []string // CRUSH buckets or OSDs
	Unread bool     // Ceph is not read, so the host may have no OSD
}

// AskCeph stands in for the gate, where that cannot read Ceph.
type AskCeph struct {
	unchanging
	Monitor bool // it asks about the host's monitor, and not its OSDs
}

// WaitCeph waits until the placement groups have all their copies, where the last step cannot read Ceph.
type WaitCeph struct{ unchanging }

// Maintenance begins or ends the host's HA maintenance.
type Maintenance struct {
	unchanging
	Enable bool
}

// WaitHAMoves waits until HA has moved its guests off the host.
type WaitHAMoves struct {
	Source *proxmox.Snapshot
	Moves  []guests.Result
}

// Changes implements Action. Where HA chooses by measured load, any of the possible hosts will do on paper.
func (a WaitHAMoves) Changes() []stack.Change {
	var changes []stack.Change
	for _, r := range a.Moves {
		to := r.Target
		if to == "" {
			to = r.Targets[0]
		}
		changes = append(changes, stack.MoveGuest{PVECluster: a.Source.Name, VMID: r.Guest.VMID, To: to})
	}
	return changes
}

// WaitHAReturn waits until some of HA's guests are on the hosts where they were.
type WaitHAReturn struct {
	unchanging
	Guests []*proxmox.Guest
}

// Migrate moves one guest.
type Migrate struct {
	Guest
	From, To   string
	ThroughHA  bool
	LocalDisks bool // a live migration must take local disks along
	Copies     bool // and copy them in full
	Back       bool // it takes an earlier move back
}

// Changes implements Action.
func (a Migrate) Changes() []stack.Change {
	return []stack.Change{stack.MoveGuest{PVECluster: a.Source.Name, VMID: a.VMID, To: a.To}}
}

// Cordon keeps new pods off nodes, or lets them on again.
type Cordon struct {
	unchanging
	Nodes
	Uncordon bool
}

// WaitPlayers takes the idle game servers of one system out of use, and waits for the others.
type WaitPlayers struct {
	unchanging
	Nodes
	System kube.GameSystem
}

// ReleaseGameServers puts the servers that WaitPlayers held back into use again.
type ReleaseGameServers struct {
	unchanging
	Nodes
	System kube.GameSystem
}

// Drain evicts the pods of nodes.
type Drain struct {
	Nodes
	PerNode time.Duration // the timeout for each node
	// kubectl refuses a drain without these, where it finds such a pod.
	DeletesEmptyDirs, EndsBarePods bool
	SkipsStuckPods                 bool
	// MayMissPlayers says that the cluster has game servers, and that no step waits for them, as none ran on these nodes.
	MayMissPlayers bool
}

// Changes implements Action.
func (a Drain) Changes() []stack.Change {
	changes := make([]stack.Change, len(a.Names))
	for i, name := range a.Names {
		changes[i] = stack.DrainNode{KubeCluster: a.Source.Name, Node: name}
	}
	return changes
}

// WaitNodes waits until nodes are Ready.
type WaitNodes struct {
	unchanging
	Nodes
}

// Shutdown stops one guest.
type Shutdown struct {
	Guest
	ThroughHA bool
	// OnlyWait says that HA has been asked to stop it already.
	OnlyWait bool
	Grace    time.Duration // how long the guest gets
}

// Changes implements Action.
func (a Shutdown) Changes() []stack.Change {
	return []stack.Change{stack.StopGuest{PVECluster: a.Source.Name, VMID: a.VMID}}
}

// IgnoreInHA has HA ignore one of its guests, which keeps running.
type IgnoreInHA struct{ Guest }

// Changes implements Action.
func (a IgnoreInHA) Changes() []stack.Change {
	return []stack.Change{stack.IgnoreGuest{PVECluster: a.Source.Name, VMID: a.VMID}}
}

// ManageInHA gives a guest back to HA.
type ManageInHA struct {
	unchanging
	Guest
}

// Start starts a guest, unless it runs.
type Start struct {
	unchanging
	Guest
	ThroughHA bool
}

// Gate asks whether the host can be lost as the stack then is.
type Gate struct {
	unchanging
	Accept     []outage.Key // worked out on the emptied snapshot, and never wider than that
	OnlyGuests []int        // the VMIDs that may still run on the host
}

// DownloadUpdates fetches the host's updates, while its guests, which may be its router, still run.
type DownloadUpdates struct{ unchanging }

// Upgrade installs the host's updates, if no guest runs there but those that are left to the reboot.
type Upgrade struct {
	unchanging
	Leaves []int // as in Reboot
}

// NoteBoot records the host's present boot, so that the next steps can tell a new one.
type NoteBoot struct{ unchanging }

// Reboot reboots the host, if it is still on the boot that was noted, and is empty.
type Reboot struct {
	unchanging
	Leaves []int // the VMIDs that no command can stop, and that the reboot does
}

// WaitBoot waits for a boot after the one that was noted.
type WaitBoot struct{ unchanging }

// WaitHost waits until the host is neither starting nor stopping, and has its services and its quorum.
type WaitHost struct {
	unchanging
	InCluster, HasHA bool
}

// WaitWhole waits until the stack is whole, and the host has booted since the plan was made.
type WaitWhole struct {
	unchanging
	Missing     Missing // what kept the stack from being whole before
	BootedAfter time.Time
	Differences
}

// Differences are how the stack differs after a round, and what the round leaves as it found it.
type Differences struct {
	StartAtBoot []Guest // stopped now
	Interrupted []Guest // paused or frozen now
	PodsMoved   bool    // evicted pods do not come back

	Cordoned             []Nodes
	InMaintenance, NoOut bool
}

func guestOf(h *placement.Host, g *proxmox.Guest) Guest { return Guest{Source: h.Source, Guest: g} }
