// Package pvetest serves one described Proxmox cluster both as the files of
// /etc/pve and as the REST API, for tests and benchmarks. It shares no code with
// the readers.
package pvetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// GiB is a gibibyte.
const GiB = 1 << 30

// QDeviceDead is the state of a QDevice whose daemon does not run.
const QDeviceDead = "dead"

// Cluster describes a Proxmox cluster.
type Cluster struct {
	Name             string // empty for a standalone host
	NoQuorum         bool
	QDevice          string   // its state, such as Connected; empty without one
	QDeviceStoppedOn []string // the hosts on which its daemon does not run
	Hosts            []Host
	Guests           []Guest
	Storages         []Storage
	BackupJobs       []BackupJob
	Backups          Backups
	Replications     []Replication
	HA               HA
	Mappings         []Mapping
	Health           Health
	Time             int64 // of every sample; 0 for the present

	ticks uint64
}

// Host describes a host. Like a real one, an offline host leaves its last statistics behind.
type Host struct {
	Name               string
	Offline            bool
	Maintenance        bool
	HAState            string // overrides the one that follows from the above
	AgentMode          string // of its HA agent; empty for active
	AgentAge           int64  // how long before its last statistics its HA agent has stopped, in seconds
	Age                int64  // of its statistics, in seconds
	Silent             bool   // its statistics, and its guests', have expired
	Votes              int    // 0 for 1
	CPUs               int
	CPU                float64
	Memory, MemoryUsed int64
	ARC                int64    // the ZFS cache, a part of MemoryUsed; 0 for one that cannot shrink
	Pressure           float64  // in percent, for every resource
	Skew               int64    // how far its clock is ahead, in seconds
	CPUModel, CPUFlags string   // empty for those of an EPYC
	Bridges            []string // nil for vmbr0
	ExportAge          int64    // how far the metrics export is behind its statistics, in seconds

	// Without corosync a host seems offline to its peers, and still answers.
	NoCorosync bool     // its pmxcfs has not reached corosync yet
	lastView   *Cluster // what it saw when its corosync died
	Booted     int64    // when it last booted; 0 for long ago
}

// Guest describes a guest.
type Guest struct {
	VMID               int
	Kind               string // empty for qemu
	Host, Name         string
	State              string // empty for running
	Template           bool
	CPUs, CPU          float64
	Memory, MemoryUsed int64
	Traffic            int64 // the first of its four counters; 0 leaves them undefined
	Pressure           float64
	DiskFull           float64 // the share of a container's root disk that is in use; 0 for a quarter
	UUID               string
	Pool, Tags, Lock   string
	OnBoot, Protection bool
	Balloon            int64
	Snapshots          []int64 // their times
	HA, HAState        string  // requested and actual; the latter defaults to the former
	// Config has more keys of its config, such as scsi0 or usb0, over those that follow from the above.
	Config map[string]string
	// SnapshotConfig has the keys of each of its snapshots; nil for those of Config.
	SnapshotConfig map[string]string
	HAConfig       map[string]string // more keys of its HA resource, such as group or failback
}

// Storage describes a storage.
type Storage struct {
	Name, Kind, Content string
	Shared              bool
	Total, Used         int64
	InactiveOn          []string
	Disabled            bool
	Hosts               []string          // that have it; empty for all
	Config              map[string]string // further settings, such as server
}

// Replication describes a replication job.
type Replication struct {
	VMID     int
	Number   int // among the jobs of its guest
	Target   string
	LastSync int64
	Failures int
	Stalled  bool // nothing has started it since LastSync
}

func (r *Replication) id() string { return fmt.Sprintf("%d-%d", r.VMID, r.Number) }

func (r *Replication) nextSync(now int64) int64 {
	if r.Stalled {
		return r.LastSync + 900
	}
	return now/900*900 + 900
}

// Host returns the named host, to read or to change.
func (c *Cluster) Host(name string) *Host {
	return &c.Hosts[slices.IndexFunc(c.Hosts, func(h Host) bool { return h.Name == name })]
}

// Guest returns the guest, to read or to change, or nil.
func (c *Cluster) Guest(vmid int) *Guest {
	for i := range c.Guests {
		if c.Guests[i].VMID == vmid {
			return &c.Guests[i]
		}
	}
	return nil
}

// RemoveGuest deletes a guest.
func (c *Cluster) RemoveGuest(vmid int) {
	c.Guests = slices.DeleteFunc(c.Guests, func(g Guest) bool { return g.VMID == vmid })
}

// Hosts booted at this time, and guests a minute later.
const bootTime = 1_700_000_000

func (c *Cluster) now() int64            { return cmp.Or(c.Time, time.Now().Unix()) }
func (c *Cluster) sampled(h *Host) int64 { return c.now() - h.Age + h.Skew }
func (c *Cluster) uptime(h *Host) int64  { return c.now() - h.Age - cmp.Or(h.Booted, bootTime) }

func (h *Host) arc() int64 { return cmp.Or(h.ARC, h.Memory/64) }

func (g *Guest) kind() string  { return cmp.Or(g.Kind, "qemu") }
func (g *Guest) state() string { return cmp.Or(g.State, "running") }
func (g *Guest) stopped() bool { return g.State == "stopped" }

func (g *Guest) sid() string {
	if g.kind() == "lxc" {
		return fmt.Sprintf("ct:%d", g.VMID)
	}
	return fmt.Sprintf("vm:%d", g.VMID)
}

// perl writes a boolean as Proxmox does where it passes on the result of a test.
func perl(b bool) string { return strings.Repeat("1", digit(b)) }

func digit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// UUID returns the UUID that Small and Large give a VM.
func UUID(vmid int) string { return fmt.Sprintf("5e1f0c3a-7b2d-4c8e-9a6f-%012d", vmid) }

// Small returns three hosts with a bit of everything. Its VMs cp1 to cp3 and
// worker1 to worker3 stand one of each on pve1 to pve3.
func Small() *Cluster {
	c := &Cluster{
		Name: "lab",
		Storages: []Storage{
			{Name: "local", Kind: "dir", Content: "vztmpl,iso", Total: 100 * GiB, Used: 20 * GiB},
			{Name: "nas", Kind: "nfs", Content: "images,backup", Shared: true, Total: 4000 * GiB, Used: 1000 * GiB},
		},
		BackupJobs:   []BackupJob{{Pool: "k8s"}, {VMIDs: "200"}, {VMIDs: "201", Disabled: true}},
		Replications: []Replication{{VMID: 200, Target: "pve2", LastSync: bootTime + 9000}},
	}
	for i := 1; i <= 3; i++ {
		host := fmt.Sprintf("pve%d", i)
		c.Hosts = append(c.Hosts, Host{Name: host, CPUs: 16, CPU: float64(i) / 8, Memory: 128 * GiB, MemoryUsed: int64(16+16*i) * GiB, Pressure: 1.5})
		for _, g := range []Guest{
			{VMID: 100 + i, Name: fmt.Sprintf("cp%d", i), CPUs: 2, Memory: 4 * GiB, Tags: "k8s;control"},
			{VMID: 110 + i, Name: fmt.Sprintf("worker%d", i), CPUs: 8, Memory: 16 * GiB, Tags: "k8s"},
		} {
			g.Host, g.UUID, g.Pool, g.OnBoot = host, UUID(g.VMID), "k8s", true
			g.CPU, g.MemoryUsed, g.Traffic, g.Pressure = 0.25, g.Memory/2, int64(g.VMID)*1000, 0.5
			c.Guests = append(c.Guests, g)
		}
	}
	c.Guests = append(c.Guests,
		Guest{
			VMID: 200, Name: "db", Host: "pve1", CPUs: 4, CPU: 0.5, Memory: 8 * GiB, MemoryUsed: 9 * GiB, Traffic: 5000, Balloon: 2 * GiB,
			UUID: UUID(200), HA: "started", Protection: true, Lock: "backup", Snapshots: []int64{bootTime + 500, bootTime + 100},
		},
		Guest{VMID: 201, Kind: "lxc", Name: "dns", Host: "pve2", CPUs: 0.5, CPU: 0.125, Memory: GiB, MemoryUsed: GiB / 4, Traffic: 7000, OnBoot: true},
		Guest{VMID: 202, Name: "old", Host: "pve3", State: "stopped", CPUs: 1, Memory: 2 * GiB, UUID: UUID(202)},
		Guest{VMID: 900, Name: "base", Host: "pve3", State: "stopped", Template: true, CPUs: 1, Memory: 2 * GiB, UUID: UUID(900)},
	)
	return c
}

// Large returns running VMs named vm-0, vm-1, ... with VMIDs from 1000, dealt
// round the hosts pve00, pve01, ...
func Large(hosts, guests int) *Cluster {
	c := &Cluster{Name: "large", Storages: Small().Storages, BackupJobs: []BackupJob{{All: true}}}
	for i := range hosts {
		memory := int64(guests/hosts+1) * 12 * GiB
		c.Hosts = append(c.Hosts, Host{Name: fmt.Sprintf("pve%02d", i), CPUs: 256, CPU: 0.2 + float64(i%7)/23, Memory: memory, MemoryUsed: memory/2 + int64(i)*987_654_321, Pressure: 1.27})
	}
	for i := range guests {
		c.Guests = append(c.Guests, Guest{
			VMID: 1000 + i, Name: fmt.Sprintf("vm-%d", i), Host: c.Hosts[i%hosts].Name, UUID: UUID(1000 + i), OnBoot: true, Tags: "prod;linux",
			CPUs: 4, CPU: float64(i%997) / 1009, Memory: 8 * GiB, MemoryUsed: 2*GiB + int64(i)*409_600,
			Traffic: 81_234_567_891 + int64(i)*7_654_321, Pressure: float64(i%300) / 100,
		})
	}
	return c
}
