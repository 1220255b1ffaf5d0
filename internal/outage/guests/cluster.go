// Package guests says what becomes of a Proxmox cluster's guests when hosts go
// away: where HA puts them, and whether they can migrate to a host or start on
// it. It follows pve-ha-manager 5.2, qemu-server 9.2 and pve-container 6.1, and
// is a pure function of a snapshot.
package guests

import (
	"maps"
	"slices"
	"sync"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Cluster is a Proxmox cluster, indexed for any number of questions. It is safe
// for concurrent use.
type Cluster struct {
	pve          *proxmox.Cluster
	hosts        []*host // by name
	byName       map[string]*host
	storages     map[string]proxmox.StorageConfig
	replications map[int][]*proxmox.Replication // by VMID
	services     []*service                     // in the order in which HA handles them
	byVMID       map[int]*service
}

type host struct {
	*proxmox.Host
	index      int
	guests     []*proxmox.Guest // that may hold memory, by VMID
	storages   map[string]*proxmox.Storage
	proven     func() proof
	version    func() (version, bool)
	freeMemory maybe.Float
	// What HA's scheduler sees of the guests that it manages, and of the others.
	managed   load
	unmanaged func() load
}

// NewCluster indexes a cluster.
func NewCluster(pve *proxmox.Cluster) *Cluster {
	c := &Cluster{pve: pve, byName: map[string]*host{}, replications: map[int][]*proxmox.Replication{}, byVMID: map[int]*service{}}
	for i, residents := range pve.GuestsByHost() {
		h := &host{Host: &pve.Hosts[i], index: i, storages: map[string]*proxmox.Storage{}}
		h.proven = sync.OnceValue(h.findProof)
		h.version = sync.OnceValues(h.findVersion)
		h.unmanaged = sync.OnceValue(func() load { return c.unmanagedLoad(h) })
		h.freeMemory = h.FreeMemory()
		for _, g := range residents {
			c.addToHA(g, h)
		}
		h.guests = slices.DeleteFunc(residents, func(g *proxmox.Guest) bool { return g.HoldsMemory() == maybe.No })
		c.hosts = append(c.hosts, h)
		c.byName[h.Name] = h
	}
	for i := range pve.Replications {
		job := &pve.Replications[i]
		c.replications[job.VMID] = append(c.replications[job.VMID], job)
	}
	c.indexStorages()
	c.orderServices()
	return c
}

// proof is what a host must have, since guests that run there use it.
type proof struct{ bridges, cpuTypes map[string]bool }

func (h *host) findProof() proof {
	p := proof{bridges: map[string]bool{}, cpuTypes: map[string]bool{}}
	for _, g := range h.guests {
		if g.Config == nil || g.Running() != maybe.Yes {
			continue
		}
		for _, bridge := range g.Config.Bridges {
			p.bridges[bridge] = true
		}
		if g.Kind == proxmox.QEMU {
			p.cpuTypes[g.Config.CPU.Model] = true
		}
	}
	return p
}

func (c *Cluster) indexStorages() {
	// The hosts' storages stand in for a config that has not been read.
	c.storages = map[string]proxmox.StorageConfig{}
	for i := range c.pve.Storages {
		s := &c.pve.Storages[i]
		c.byName[s.Host].storages[s.Name] = s
		if s.Shared != maybe.Unknown {
			c.storages[s.Name] = proxmox.StorageConfig{
				Kind: s.Kind, Content: s.Content, Shared: s.Shared == maybe.Yes, Hosts: append(c.storages[s.Name].Hosts, s.Host),
			}
		}
	}
	maps.Copy(c.storages, c.pve.StorageConfigs)
}

// Armed says whether HA acts at all. While it is disarmed it recovers no guest,
// and ignores a request for maintenance.
func (c *Cluster) Armed() maybe.Bool {
	if c.pve.HA == nil {
		return maybe.Unknown
	}
	return maybe.Is(c.pve.HA.Disarmed == "")
}

// Reboot is what a plain reboot of a host does to its HA guests.
type Reboot uint8

// The effects of a reboot.
const (
	RebootUnknown  Reboot = iota
	RebootFreezes         // they stop, and stay down until the host is back
	RebootRecovers        // they stop, and HA recovers them as in a Loss, about 2 min later
	RebootMigrates        // they move as in Maintenance, and the shutdown hangs on one that is stuck
)

// PlainReboot returns what the shutdown policy makes of a reboot outside maintenance.
func (c *Cluster) PlainReboot() Reboot {
	switch {
	case c.Armed() == maybe.No:
		return RebootFreezes
	case c.Armed() == maybe.Unknown || c.pve.HARules == nil:
		return RebootUnknown
	case c.pve.HARules.ShutdownPolicy == "failover":
		return RebootRecovers
	case c.pve.HARules.ShutdownPolicy == "migrate":
		return RebootMigrates
	}
	return RebootFreezes
}

// usableHosts returns the hosts that can take guests, but for one.
func (c *Cluster) usableHosts(except *host) []*host {
	return slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return h == except || !h.Usable() })
}

// size returns the bytes that a guest needs on a host.
func size(g *proxmox.Guest) maybe.Float {
	if g.Config == nil {
		return g.Stats.MemoryTotal
	}
	return g.Stats.MemoryTotal.Or(g.Config.Memory)
}
