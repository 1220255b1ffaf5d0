package guests

import "github.com/pvestack/pvestack_exporter/internal/proxmox"

// Obstacle is what keeps a guest from a host: a code, and the arguments that the code's comment names.
type Obstacle struct {
	Code Code
	Host string // the target that was tried; empty if none would do

	Name       string
	Hosts      []string
	Volume     VolumeUse
	Device     proxmox.Device
	Rule       RuleName
	Need, Have float64

	// Partner is set if the obstacle is that of another guest, which HA keeps with this one.
	Partner *proxmox.Guest
	// BetterHosts is set if HA would choose Host, though the guest could run on these. Its own host is the first.
	BetterHosts []string
	// Also is what would keep the guest from every host even if its HA rule did not.
	Also *Obstacle
}

// RuleName names an HA rule, or a group of PVE 7 and 8.
type RuleName struct {
	ID      string
	IsGroup bool
}

// Code is a kind of Obstacle.
type Code uint8

// The codes. Each comment names the arguments besides Host.
const (
	StateUnknown       Code = iota // the guest's
	HAUnread                       // HA's status
	HARulesUnread                  // its rules
	ConfigUnread                   // the guest's config
	StorageUnknown                 // Volume
	ReplicationUnread              // Volume
	MappingUnread                  // Device
	MemoryUnknown                  // the guest's
	FreeMemoryUnknown              // the target's
	DependsOnLoad                  // whether HA's rules leave the guest a host
	DependsOnHAVersion             // whether HA chooses a host on which the guest can run
	RulesNeverSettle               // HA's rules keep moving the guest

	OnlyHost
	NotManaged // HA does not restart the guest
	AskedToStop
	InErrorState
	Frozen
	Disarmed
	AgentStopped // pve-ha-lrm does not run on the target
	NoQuorum
	Locked // Name

	NoUsableHost
	TargetUnusable
	LacksMemory // Need, Have

	RuleAllowsNoHost // Rule, Hosts
	RuleKeepsApart   // Rule
	PartnerOnTarget  // Name: the service ID of a guest that it must stay apart from
	RuleMovesItAway  // Rule

	TooFewCPUs     // Need, Have
	LacksCPUFlag   // Name
	OtherCPUVendor // the CPU type is the host's
	LacksBridge    // Name

	VNCClipboard
	EncryptedMemory   // Device
	HostDevice        // Device
	DeviceCannotMove  // Device: it cannot migrate live
	DeviceNotMapped   // Device
	HostCDDrive       // Volume
	StorageDisabled   // Volume
	StorageNotOnHost  // Volume
	StorageInactive   // Volume
	StorageContent    // Volume, Name: the content type that the storage lacks
	StorageFull       // Name
	HostPath          // Volume
	LocalImage        // Volume
	ForeignVolume     // Volume: it belongs to another VMID
	LinkedClone       // Volume
	HasLinkedClones   // Volume
	CannotCopy        // Volume
	LocalSnapshot     // Volume
	NeedsCopy         // Volume
	NoReplica         // Volume
	NeverReplicated   // the job to the target has never finished
	ReplicationEnding // the job to the target is being removed
	NotReplicatedTo   // Name: the target of its job

	// Codes is the number of codes.
	Codes
)

// Reason returns the word for the code in JSON. It is empty if the code says that something is not known.
func (c Code) Reason() Reason {
	switch c {
	case OnlyHost, NotManaged, AskedToStop, InErrorState, Frozen, AgentStopped:
		return NotHA
	case Disarmed:
		return HADisarmed
	case NoQuorum:
		return Quorum
	case Locked:
		return Lock
	case NoUsableHost, TargetUnusable, LacksMemory:
		return Memory
	case RuleAllowsNoHost, RuleKeepsApart, PartnerOnTarget, RuleMovesItAway:
		return HARule
	case TooFewCPUs, LacksCPUFlag, OtherCPUVendor:
		return CPU
	case LacksBridge:
		return Network
	case VNCClipboard, EncryptedMemory, HostDevice, DeviceCannotMove, DeviceNotMapped, HostCDDrive:
		return Device
	case StorageDisabled, StorageNotOnHost, StorageInactive, StorageContent, StorageFull:
		return Storage
	case HostPath, LocalImage, ForeignVolume, LinkedClone, HasLinkedClones, CannotCopy, LocalSnapshot, NeedsCopy,
		NoReplica, NeverReplicated, ReplicationEnding, NotReplicatedTo:
		return LocalDisk
	}
	return ""
}

// uncertain reports whether the obstacle is only that something is not known.
func (b *Obstacle) uncertain() bool { return b.Code.Reason() == "" }

// result returns the Result of a guest that does not get past the obstacle.
func (b *Obstacle) result(g *proxmox.Guest, ha bool) Result {
	r := Result{Guest: g, Fate: Stops, Reason: b.Code.Reason(), HA: ha, Obstacle: b}
	switch {
	case b.uncertain():
		r.Fate = Unknown
	case ha:
		r.Fate = Stuck
	}
	return r
}
