package storage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Chain is what goes down with some hosts.
type Chain struct {
	Index *Index
	Hosts []*placement.Host // those that go
	// Storages are those whose server stops, in the order in which they go.
	Storages []LostStorage
	// Unknown are the servers of storages that guests run from, which may stop too.
	Unknown []UnknownServer

	migrating map[*proxmox.Guest]bool
	hung      map[*proxmox.Guest]bool
	stopped   []Machine // the guests that stop or hang
}

// LostStorage is a storage whose server stops.
type LostStorage struct {
	*Storage
	Server Machine
	// Hung are the guests that would have run on, or been restarted by HA, and cannot without the storage.
	Hung []Machine
}

// UnknownServer is a server that may stop with the hosts.
type UnknownServer struct {
	Address string
	Storage *Storage  // nil if it serves volumes
	Guests  []Machine // those that could be the server; none if it could be a Service that is not read
}

// Follow works out what stops with the hosts. A guest that migrates away live does not, unless its disks do.
func (x *Index) Follow(hosts []*placement.Host, migrating map[*proxmox.Guest]bool) *Chain {
	c := &Chain{Index: x, Hosts: hosts, migrating: migrating, hung: map[*proxmox.Guest]bool{}}
	for _, h := range hosts {
		for _, g := range x.guests[h] {
			if !migrating[g] {
				c.stopped = append(c.stopped, Machine{h, g})
			}
		}
	}
	left := slices.Clone(x.Storages)
	for {
		i := slices.IndexFunc(left, func(s *Storage) bool { _, stops := c.stoppedServer(s.Servers); return stops && !s.isCeph })
		if i < 0 {
			break
		}
		c.lose(left[i])
		left = slices.Delete(left, i, i+1)
	}
	for _, s := range left {
		if slices.ContainsFunc(s.Users, c.outlives) {
			c.Unknown = append(c.Unknown, c.doubtsAbout(s)...)
		}
	}
	return c
}

// Stops reports whether a machine stops or hangs.
func (c *Chain) Stops(m Machine) bool {
	return c.hung[m.Guest] || slices.Contains(c.Hosts, m.Host) && !c.migrating[m.Guest]
}

// Hangs reports whether a guest that does not stop with the hosts loses its disks.
func (c *Chain) Hangs(g *proxmox.Guest) bool { return c.hung[g] }

// Stopped returns the guests that stop or hang.
func (c *Chain) Stopped() []Machine { return c.stopped }

// outlives reports whether a guest would go on running, or be restarted on another host.
func (c *Chain) outlives(m Machine) bool {
	return !c.Stops(m) || m.Guest.HAManaged() && !m.Host.Source.Cluster.Standalone
}

func (c *Chain) stoppedServer(servers []*Server) (Machine, bool) {
	for _, s := range servers {
		if i := slices.IndexFunc(s.Machines, c.Stops); i >= 0 {
			return s.Machines[i], true
		}
	}
	return Machine{}, false
}

func (c *Chain) lose(s *Storage) {
	lost := LostStorage{Storage: s}
	lost.Server, _ = c.stoppedServer(s.Servers)
	for _, user := range s.Users {
		if c.outlives(user) {
			lost.Hung = append(lost.Hung, user)
		}
		if !c.Stops(user) {
			c.hung[user.Guest] = true
			c.stopped = append(c.stopped, user)
		}
	}
	c.Storages = append(c.Storages, lost)
}

func (c *Chain) doubtsAbout(s *Storage) []UnknownServer {
	var doubts []UnknownServer
	for _, server := range s.Servers {
		doubt, found := c.doubtAbout(server)
		// The hosts' own Ceph is judged by its rules. Of a Ceph whose monitor is a guest, nothing is known.
		if m, stops := c.stoppedServer([]*Server{server}); stops && m.Guest != nil {
			doubt, found = UnknownServer{Address: server.Address, Guests: []Machine{m}}, true
		}
		if found {
			doubt.Storage = s
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

// doubtAbout reports whether something that stops could be a server that nobody is known to be.
func (c *Chain) doubtAbout(s *Server) (UnknownServer, bool) {
	doubt := UnknownServer{Address: s.Address}
	if len(s.Machines) > 0 {
		return doubt, false
	}
	for _, m := range c.stopped {
		if c.Index.couldBe(m.Guest, s) {
			doubt.Guests = append(doubt.Guests, m)
		}
	}
	return doubt, len(doubt.Guests) > 0
}

// Reached returns the hosts that go, and then those on which a guest hangs.
func (c *Chain) Reached() []*placement.Host {
	hosts := slices.Clone(c.Hosts)
	for _, m := range c.stopped {
		if !slices.Contains(hosts, m.Host) {
			hosts = append(hosts, m.Host)
		}
	}
	return hosts
}
