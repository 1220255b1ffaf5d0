package outage

import (
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// The words for gaps, besides those of the packages guests and pods. They are the values of the label what.
const (
	GapBadInput     = "bad_input"
	GapCeph         = "ceph"
	GapCephState    = "ceph_state"
	GapConfigs      = "configs"
	GapControlPlane = "control_plane"
	GapDatastore    = "datastore"
	GapDrain        = "drain"
	GapGameServers  = "gameservers"
	GapGuestFate    = "guest_fate"
	GapGuestState   = "guest_state"
	GapHA           = "ha"
	GapHARoom       = "ha_room"
	GapHARules      = "ha_rules"
	GapHostState    = "host_state"
	GapHosts        = "hosts"
	GapKubernetes   = "kubernetes"
	GapMappings     = "mappings"
	GapNodes        = "nodes"
	GapOperator     = "operator"
	GapPlacement    = "placement"
	GapPods         = "pods"
	GapQDevice      = "qdevice"
	GapQuorum       = "quorum"
	GapReplicas     = guests.Replicas // of a guest's disks, or of a pod's volume
	GapServer       = "server"
	GapStatistics   = "statistics"
	GapStorage      = "storage"
	GapVolumeDriver = "volume_driver"
	GapZFSCache     = "zfs_cache"
)

// GapRule says how much a gap can hide.
type GapRule struct {
	What   string
	InLoss Weight // the worst that it can hide
	// PlanGoesOn says that the gap can only make a step of a plan fail harmlessly, or that a later step checks it.
	PlanGoesOn bool
}

// GapRules is the one table of what each gap can hide.
func GapRules() []GapRule {
	return []GapRule{
		{What: GapKubernetes, InLoss: Note, PlanGoesOn: true}, // who has configured no Kubernetes is taken to have none
		{What: GapBadInput, InLoss: Harm},

		{What: GapHosts, InLoss: Harm},
		{What: GapHostState, InLoss: Harm},
		{What: GapStatistics, InLoss: Harm},
		{What: GapQuorum, InLoss: Harm},
		{What: GapQDevice, InLoss: Cost, PlanGoesOn: true},
		{What: GapCeph, InLoss: Harm, PlanGoesOn: true}, // a step asks Ceph itself
		{What: GapCephState, InLoss: Harm},

		{What: GapConfigs, InLoss: Harm},
		{What: GapGuestState, InLoss: Harm},
		{What: GapGuestFate, InLoss: Harm},
		{What: GapHA, InLoss: Harm},
		{What: GapHARules, InLoss: Harm},
		{What: GapStorage, InLoss: Harm},
		{What: GapMappings, InLoss: Harm},
		{What: GapHARoom, InLoss: Cost, PlanGoesOn: true},
		{What: GapZFSCache, InLoss: Cost},
		// A migration to a host that lacks one of these fails, and the guest runs on where it was.
		{What: guests.Bridges, InLoss: Harm, PlanGoesOn: true},
		{What: guests.CPUFlags, InLoss: Harm, PlanGoesOn: true},
		{What: guests.Devices, InLoss: Harm, PlanGoesOn: true},
		{What: guests.GuestConfig, InLoss: Harm, PlanGoesOn: true},
		{What: guests.HATargets, InLoss: Harm, PlanGoesOn: true},
		{What: guests.Replicas, InLoss: Harm, PlanGoesOn: true},
		{What: guests.Snapshots, InLoss: Note, PlanGoesOn: true},
		{What: guests.Snippets, InLoss: Harm, PlanGoesOn: true},
		{What: guests.TargetMemory, InLoss: Cost, PlanGoesOn: true},
		{What: guests.TargetStorage, InLoss: Harm, PlanGoesOn: true},
		{What: guests.TargetVersion, InLoss: Note, PlanGoesOn: true},

		{What: GapNodes, InLoss: Harm},
		{What: GapPods, InLoss: Harm},
		{What: GapPlacement, InLoss: Harm},
		{What: GapControlPlane, InLoss: Harm},
		{What: GapGameServers, InLoss: Harm, PlanGoesOn: true}, // a step waits for players
		{What: GapDatastore, InLoss: Harm},
		{What: GapServer, InLoss: Harm},
		{What: GapVolumeDriver, InLoss: Harm},
		{What: GapDrain, InLoss: Harm},
		{What: GapOperator, InLoss: Note, PlanGoesOn: true},             // without it the drain times out
		{What: string(pods.GapBudgets), InLoss: Harm, PlanGoesOn: true}, // the drain keeps to them, read or not
		{What: string(pods.GapVolumes), InLoss: Harm, PlanGoesOn: true},
		{What: string(pods.GapNamespaces), InLoss: Cost, PlanGoesOn: true},
		{What: string(pods.GapScheduling), InLoss: Cost, PlanGoesOn: true},
		{What: string(pods.GapRoom), InLoss: Cost, PlanGoesOn: true},
		// In a loss such a workload stops either way. In a plan, the gate sees a pod that came back.
		{What: string(pods.GapNodeName), InLoss: Note, PlanGoesOn: true},
	}
}

// Hides returns the worst that a gap can hide. A round takes costs for granted, so there it is Harm or Note.
func (o *Outcome) Hides(c Cause) Weight {
	key := c.Key()
	rule := GapRule{InLoss: Harm} // for a word that the table lacks
	for _, r := range GapRules() {
		if r.What == key.What {
			rule = r
		}
	}
	// A source that has failed is not what a later step was made to check.
	failed := key.Kind == SourceDown && rule.InLoss == Harm
	switch {
	case o.Mode == Loss:
		return rule.InLoss
	case rule.PlanGoesOn && !failed && !stopsPlan(c):
		return Note
	}
	return Harm
}

// blocksPlan is embedded in a gap that blocks a plan, though others with its word do not.
type blocksPlan struct{}

func (blocksPlan) stopsPlan() bool { return true }

func stopsPlan(c Cause) bool {
	stopper, ok := c.(interface{ stopsPlan() bool })
	return ok && stopper.stopsPlan()
}

// Unchecked is a gap that its word describes in full.
type Unchecked struct {
	gap
	What string
}

// Key implements Cause.
func (c Unchecked) Key() Key { return gapKey(NotChecked, stack.Subject{}, c.What) }
