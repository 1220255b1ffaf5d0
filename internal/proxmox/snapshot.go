// Package proxmox says what is known of a Proxmox VE cluster at one moment.
// The readers beneath it gather Facts; the rules that turn those into a
// Snapshot live here, so that both readers follow them.
package proxmox

import (
	"net/netip"
	"sort"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// The parts of a Proxmox source.
const (
	PartStatus        = "status"         // hosts, guests and their usage; every other part needs it
	PartStorage       = "storage"        // which storages should be active
	PartPools         = "pools"          // which pool each guest is in
	PartConfig        = "config"         // guest configs
	PartHA            = "ha"             // HA status and resources
	PartBackup        = "backup"         // backup jobs
	PartReplication   = "replication"    // replication jobs
	PartQuorum        = "quorum"         // votes and the QDevice
	PartSnapshots     = "snapshots"      // API only: the files have them in the config
	PartMetrics       = "metrics"        // API only: load, swap and traffic of hosts
	PartHostPressure  = "host_pressure"  // API only
	PartGuestPressure = "guest_pressure" // API only
	PartSubscription  = "subscription"   // API only
	PartVersion       = "version"        // API only
	PartStorageConfig = "storage_config" // API only: the files have it in the part storage
	PartHARules       = "ha_rules"       // HA's rules, groups and settings
	PartMappings      = "mappings"       // the hosts that have each mapped device
	PartHardware      = "hardware"       // API only: each host's CPU flags and bridges
)

// States of hosts and guests. A guest can also be in any state that Proxmox names.
const (
	Online  = "online"
	Offline = "offline"
	Running = "running"
	Stopped = "stopped"
	IOError = "io-error" // QEMU has frozen the VM
	Unknown = "unknown"
)

// Kinds of guest.
const (
	QEMU = "qemu"
	LXC  = "lxc"
)

// Snapshot is what a source knows at one moment. It must not be changed.
type Snapshot struct {
	Name    string // the pve_cluster label
	Parts   health.Parts
	Skipped health.SkippedParts
	Pending []string // the optional parts that have not been tried yet, and those that await a value
	Cluster *Cluster // nil while the status part is down
	// Last is the newest Cluster that was ever read, or nil. It tells which
	// guests may be here while the source is down, and nothing else.
	Last *Cluster
}

// Cluster is a Proxmox cluster or a standalone host.
type Cluster struct {
	Name          string // Proxmox's own name for it, or the standalone host's
	Standalone    bool
	Quorate       bool
	ConfigVersion int
	Local         string            // the host that answered
	EndpointHosts map[string]string // the host behind each API endpoint that has answered, by host:port

	Hosts             []Host        // by name
	Guests            []Guest       // by VMID; the host of each is in Hosts
	Storages          []Storage     // by host, then name
	Replications      []Replication // by ID
	ReplicationsKnown bool
	// Orphans are guests whose config lies in the folder of a host that is no
	// member, as after a rename or a removal. They cannot run. By VMID.
	Orphans []Guest

	StorageConfigs map[string]StorageConfig // by name, disabled ones too; nil if unknown
	Mappings       map[MappingID]Mapping    // nil if unknown

	HARules *HARules // nil if unknown
	HA      *HA      // nil if unknown
	Quorum  *Quorum  // nil if unknown
	Ceph    Ceph
	// ConfigsPending is true until every guest's config has been looked up once.
	ConfigsPending bool
}

// Host is a hypervisor.
type Host struct {
	Name    string
	State   string // Online, Offline or Unknown
	ID      int    // corosync's node ID
	Address string
	Level   string // subscription level; empty without one

	// SampleTime is when the host last wrote its statistics. It outlives them,
	// since it shows why they are gone.
	SampleTime maybe.Float
	Stats      HostStats // all unknown unless the host is online and they are fresh

	HAState     string // empty without HA
	Maintenance maybe.Bool
	// MaintenanceRequested tells an operator's request from the maintenance that the shutdown policy migrate starts.
	MaintenanceRequested maybe.Bool
	LRM                  LRM
	Subscription         *Subscription // nil if unknown
	Version              *Version      // nil if unknown
	CPU                  *HostCPU      // nil if unknown
	Bridges              []string      // and SDN networks, sorted; nil if unknown
	Addresses            []netip.Addr  // of all its interfaces; nil if unknown
	System               System
	Backups              HostBackups
	// Unreadable lists the parts whose lookups, for the host or its guests, are failing while it is online. By part.
	Unreadable []UnreadablePart

	GuestCounts map[GuestClass]int // without templates
	// CPUs of the running guests, and memory of those that hold it, over the host's.
	CPUAllocation, MemoryAllocation maybe.Float
	// PromisedMemory is the bytes of the host's VMs that ballooning cannot take
	// back. It leaves out a VM whose config is unknown.
	PromisedMemory maybe.Float
}

// UnreadablePart is a part that an online host does not answer for. A denied lookup is none: that is the token's fault.
type UnreadablePart struct {
	Part    string
	Failure *health.Error
}

// GuestClass is what guests are counted by.
type GuestClass struct{ Kind, State string }

// Usage is what hosts and guests both report. Sizes are in bytes.
type Usage struct {
	Uptime, Started         maybe.Float // seconds, and seconds since the epoch
	CPUs, CPURatio          maybe.Float
	MemoryTotal, MemoryUsed maybe.Float
	DiskTotal, DiskUsed     maybe.Float // the root file system or boot disk
	NetReceived, NetSent    maybe.Float
	Pressure                Pressure
}

// CoresUsed returns CPU usage in cores.
func (u *Usage) CoresUsed() maybe.Float { return u.CPURatio.Mul(u.CPUs) }

// MemoryRatio returns memory usage over capacity.
func (u *Usage) MemoryRatio() maybe.Float { return u.MemoryUsed.Div(u.MemoryTotal) }

// Pressure is the kernel's stall information over 10 s, in percent.
type Pressure struct {
	CPUSome, CPUFull       maybe.Float
	IOSome, IOFull         maybe.Float
	MemorySome, MemoryFull maybe.Float
}

// HostStats are a host's readings.
type HostStats struct {
	Usage
	Load1, IOWait        maybe.Float
	SwapTotal, SwapUsed  maybe.Float
	MemoryAvailable, ARC maybe.Float
}

// Subscription is a host's support subscription, without its key.
type Subscription struct {
	Status, Level string
	NextDue       maybe.Float
}

// Version is the version of Proxmox VE on a host.
type Version struct{ Version, Release, RepoID string }

// Guest is a QEMU VM or an LXC container.
type Guest struct {
	VMID  int
	Kind  string // QEMU or LXC
	Host  string
	Name  string
	State string
	Pool  string
	Tags  string // as Proxmox writes them
	Lock  string

	// The small fields stand together, as each snapshot has thousands of guests.
	Template bool
	// Essential says that the guest has the essential tag: the stack needs it, as it does a router or DNS.
	Essential   bool
	Expected    maybe.Bool  // whether it should be running
	ConfigState ConfigState // why Config is nil

	SampleTime maybe.Float
	Stats      GuestStats // all unknown if State is Unknown

	Config    *GuestConfig // nil if it has never been read
	Snapshots Snapshots
	Inactive  InactiveVolumes

	HAState, HARequested string // empty unless HA has the guest
	HAPreference
	GuestBackup
	Agent Agent
}

// GuestStats are a guest's readings.
type GuestStats struct {
	Usage
	MemoryOnHost          maybe.Float
	DiskRead, DiskWritten maybe.Float
	Rates                 Rates
}

// Running is unknown for a template and for a guest in state Unknown.
func (g *Guest) Running() maybe.Bool {
	if g.Template || g.State == Unknown {
		return maybe.Unknown
	}
	return maybe.Is(g.State == Running)
}

// Storage is one storage as one host sees it.
type Storage struct {
	Host, Name  string
	Kind        string   // empty if only the RRD dump names the storage
	Content     []string // sorted
	Shared      maybe.Bool
	Active      maybe.Bool
	SampleTime  maybe.Float
	Total, Used maybe.Float
}

// UsedRatio returns the storage's usage over its capacity.
func (s *Storage) UsedRatio() maybe.Float { return s.Used.Div(s.Total) }

// Host returns the named host, or nil.
func (c *Cluster) Host(name string) *Host {
	i := sort.Search(len(c.Hosts), func(i int) bool { return c.Hosts[i].Name >= name })
	if i == len(c.Hosts) || c.Hosts[i].Name != name {
		return nil
	}
	return &c.Hosts[i]
}

// Guest returns the guest with the VMID, or nil.
func (c *Cluster) Guest(vmid int) *Guest {
	i := sort.Search(len(c.Guests), func(i int) bool { return c.Guests[i].VMID >= vmid })
	if i == len(c.Guests) || c.Guests[i].VMID != vmid {
		return nil
	}
	return &c.Guests[i]
}

// GuestsByHost returns new lists of each host's guests, by VMID, in the order of Hosts.
func (c *Cluster) GuestsByHost() [][]*Guest {
	byHost := make([][]*Guest, len(c.Hosts))
	room := len(c.Guests) / max(len(c.Hosts), 1) * 5 / 4 // which is enough for most hosts
	places := make(map[string]int, len(c.Hosts))
	for i := range c.Hosts {
		places[c.Hosts[i].Name] = i
		byHost[i] = make([]*Guest, 0, room)
	}
	for i := range c.Guests {
		place := places[c.Guests[i].Host]
		byHost[place] = append(byHost[place], &c.Guests[i])
	}
	return byHost
}

// GuestCursor finds guests in the order of their VMIDs, without a search for each.
type GuestCursor struct{ rest []Guest }

// GuestCursor returns a cursor before the first guest. A nil Cluster has no guests.
func (c *Cluster) GuestCursor() *GuestCursor {
	if c == nil {
		return &GuestCursor{}
	}
	return &GuestCursor{c.Guests}
}

// Seek returns the guest with the VMID, or nil. The VMID must not be lower than that of the last call.
func (c *GuestCursor) Seek(vmid int) *Guest {
	for len(c.rest) > 0 && c.rest[0].VMID < vmid {
		c.rest = c.rest[1:]
	}
	if len(c.rest) == 0 || c.rest[0].VMID != vmid {
		return nil
	}
	return &c.rest[0]
}
