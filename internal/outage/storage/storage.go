// Package storage says where the data of guests and pods lives, and what loses its data when hosts go away.
//
// It follows the chain to its end: a host takes the NAS guest with it, that takes the guests which run from its
// storage on any host, and those take their nodes and the copies of volumes that the nodes hold.
package storage

import (
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Index ties the storages and volumes of a stack to what serves them.
type Index struct {
	Storages []*Storage // those that have a server, by source and then by name

	placement      *placement.Placement
	servers        map[string]*Server                   // by address
	guests         map[*placement.Host][]*proxmox.Guest // those that may run
	storagesOf     map[*proxmox.Guest][]*Storage
	addressedNodes map[*proxmox.Guest]bool // the guests of nodes that show an address; empty if there is no server
	mayUseServer   map[*proxmox.Snapshot]bool
	volumes        map[*placement.Cluster]*Volumes
}

// Storage is a Proxmox storage that comes from a server.
type Storage struct {
	Source  *proxmox.Snapshot
	Name    string
	Servers []*Server
	Users   []Machine // the guests that run from it

	isCeph bool // the servers are its monitors
}

// New indexes a stack.
func New(p *placement.Placement) *Index { return newIndex(p, nil) }

// On indexes a later stack, or one that is changed on paper. It shares with the earlier index what no change has touched.
func (x *Index) On(p *placement.Placement) *Index { return newIndex(p, x.volumes) }

func newIndex(p *placement.Placement, earlier map[*placement.Cluster]*Volumes) *Index {
	x := &Index{
		placement: p, servers: map[string]*Server{}, guests: map[*placement.Host][]*proxmox.Guest{},
		storagesOf: map[*proxmox.Guest][]*Storage{}, addressedNodes: map[*proxmox.Guest]bool{}, volumes: map[*placement.Cluster]*Volumes{},
		mayUseServer: map[*proxmox.Snapshot]bool{},
	}
	hosts := map[*proxmox.Host]*placement.Host{}
	var sources []*proxmox.Snapshot
	for i := range p.Hosts {
		h := &p.Hosts[i]
		hosts[h.Host] = h
		if !slices.Contains(sources, h.Source) {
			sources = append(sources, h.Source)
		}
	}
	for _, source := range sources {
		x.addSource(source, hosts)
	}
	for i := range p.Clusters {
		if c := &p.Clusters[i]; c.Source.Known.Pods {
			x.volumes[c] = x.volumesOf(c, earlier)
		}
	}
	x.findOwners()
	return x
}

// Volumes returns those of a cluster, or nil if its pods are not known.
func (x *Index) Volumes(c *placement.Cluster) *Volumes { return x.volumes[c] }

func (x *Index) addSource(source *proxmox.Snapshot, hosts map[*proxmox.Host]*placement.Host) {
	c, byName := source.Cluster, map[string]*Storage{}
	for _, name := range slices.Sorted(maps.Keys(c.StorageConfigs)) {
		config := c.StorageConfigs[name]
		servers := x.serversAt(slices.Concat(config.Servers.Addresses, c.StorageConfigs[config.Servers.Base].Servers.Addresses))
		if len(servers) > 0 && !config.Disabled {
			byName[name] = &Storage{Source: source, Name: name, Servers: servers, isCeph: proxmox.IsCephStorage(config.Kind)}
			x.Storages = append(x.Storages, byName[name])
		}
	}
	local := map[string]bool{}
	for _, s := range c.Storages {
		local[s.Name] = s.Shared == maybe.No
	}
	for i, residents := range c.GuestsByHost() {
		x.guests[hosts[&c.Hosts[i]]] = slices.DeleteFunc(residents, func(g *proxmox.Guest) bool { return !mayRun(g) })
	}
	for i := range c.Guests {
		g := &c.Guests[i]
		if !mayRun(g) || g.Config == nil {
			continue
		}
		for _, volume := range g.Config.Volumes {
			if !volume.Attached() || volume.CDROM {
				continue
			}
			x.mayUseServer[source] = x.mayUseServer[source] || volume.Storage != "" && !local[volume.Storage]
			if s := byName[volume.Storage]; s != nil && !slices.Contains(x.storagesOf[g], s) {
				x.storagesOf[g] = append(x.storagesOf[g], s)
				s.Users = append(s.Users, Machine{hosts[c.Host(g.Host)], g})
			}
		}
	}
}

// MayUseServer reports whether a guest of a cluster runs from a storage that is not known to be local.
func (x *Index) MayUseServer(source *proxmox.Snapshot) bool { return x.mayUseServer[source] }

// Tiers returns, for each guest that serves a storage which others run from, how many guests stand on it in a row.
// A guest must start before those of a lower tier, and stop after them. Any other guest has the tier 0.
func (x *Index) Tiers() map[*proxmox.Guest]int {
	tiers := map[*proxmox.Guest]int{}
	// No row is longer than the number of storages, unless it is a circle.
	for range x.Storages {
		for _, s := range x.Storages {
			for _, server := range s.Machines() {
				for _, user := range s.Users {
					if server.Guest != nil && server.Guest != user.Guest {
						tiers[server.Guest] = max(tiers[server.Guest], tiers[user.Guest]+1)
					}
				}
			}
		}
	}
	return tiers
}

// Machines returns the hosts and guests that are known to serve the storage.
func (s *Storage) Machines() []Machine {
	var machines []Machine
	for _, server := range s.Servers {
		for _, m := range server.Machines {
			if m.Host != nil && !slices.Contains(machines, m) {
				machines = append(machines, m)
			}
		}
	}
	return machines
}
