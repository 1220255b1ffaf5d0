package guests

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Fate is what becomes of a guest.
type Fate string

// The fates of a guest.
const (
	Migrates Fate = "migrates" // it moves live
	Restarts Fate = "restarts" // it stops, and starts on the target
	Stops    Fate = "stops"    // it is down until the host is back
	Stuck    Fate = "stuck"    // HA should move or recover it, and cannot
	Unknown  Fate = "unknown"
)

// Fates returns every Fate.
func Fates() []Fate { return []Fate{Migrates, Restarts, Stops, Stuck, Unknown} }

// Reason says why a guest stops or is stuck.
type Reason string

// The reasons.
const (
	NotHA      Reason = "not_ha"
	LocalDisk  Reason = "local_disk"
	Storage    Reason = "storage"
	Device     Reason = "device"
	CPU        Reason = "cpu"
	Network    Reason = "network"
	Memory     Reason = "memory"
	HARule     Reason = "ha_rule"
	HADisarmed Reason = "ha_disarmed"
	Lock       Reason = "lock"
	Quorum     Reason = "quorum"
)

// What an outcome may not have checked.
const (
	Bridges       = "bridges"        // whether a target has the guest's bridges
	CPUFlags      = "cpu_flags"      // whether a target's processor can run the guest
	Devices       = "devices"        // whether a target has a device that the guest can start without, or that is not mapped
	GuestConfig   = "guest_config"   // what a key of a guest's config, such as args, asks of the target
	HATargets     = "ha_targets"     // HA may choose other hosts than predicted, and that would matter
	Replicas      = "replicas"       // whether a replication job has left a copy, and how old that is
	Snapshots     = "snapshots"      // the volumes that a guest's snapshots name
	Snippets      = "snippets"       // whether a target has its own copy of a hookscript or a cloud-init file
	TargetMemory  = "target_memory"  // a target's free memory
	TargetStorage = "target_storage" // whether a target's storage is active, and has room
	TargetVersion = "target_version" // whether a target on an older release can take a running VM
)

// Result is what becomes of one guest.
type Result struct {
	Guest  *proxmox.Guest
	Fate   Fate
	Reason Reason // if it stops or is stuck
	// Target is where the guest goes. If HA chooses by measured load, it is empty,
	// and Targets has the hosts that are possible.
	Target  string
	Targets []string

	HA      bool // HA moves it, or should
	Returns bool // HA moves it back by itself when maintenance ends
	// LocalDisks says that a live migration needs --with-local-disks.
	LocalDisks bool
	// Copies says that local disks are copied in full, which takes long.
	Copies bool
	// Replications are the jobs whose copies it uses, one for each host that it may go to. After a loss it
	// starts from the last sync, and loses what it wrote since. A migration first brings the copy up to date.
	Replications []*proxmox.Replication

	Obstacle *Obstacle // nil if it moves
}

// Moves reports whether the guest runs on another host afterwards.
func (r *Result) Moves() bool { return r.Fate == Migrates || r.Fate == Restarts }

// Overfill is a host to which HA would send more than fits.
type Overfill struct {
	Host   *proxmox.Host
	Short  float64          // bytes
	Guests []*proxmox.Guest // that HA sends there, by VMID
}

// Outcome is what becomes of the guests of some hosts.
type Outcome struct {
	// Results has each of their guests that holds memory, or may, by VMID.
	Results []Result
	// Others are the guests of other hosts that HA moves as well, by VMID.
	Others     []Result
	Overfilled []Overfill // by host
	NotChecked []string   // sorted; only what could change the outcome
}

// Count returns the number of Results with the fate.
func (o *Outcome) Count(fate Fate) int {
	n := 0
	for i := range o.Results {
		if o.Results[i].Fate == fate {
			n++
		}
	}
	return n
}

func (o *Outcome) doubt(what ...string) {
	for _, word := range what {
		if i, found := slices.BinarySearch(o.NotChecked, word); !found {
			o.NotChecked = slices.Insert(o.NotChecked, i, word)
		}
	}
}

func (o *Outcome) sort() {
	byVMID := func(a, b Result) int { return cmp.Compare(a.Guest.VMID, b.Guest.VMID) }
	slices.SortFunc(o.Results, byVMID)
	slices.SortFunc(o.Others, byVMID)
}
