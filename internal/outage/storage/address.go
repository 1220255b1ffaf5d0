package storage

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Machine is a host, or a guest on it. The zero Machine is a node outside Proxmox.
type Machine struct {
	Host  *placement.Host
	Guest *proxmox.Guest // nil for the host itself
}

// Server is a storage server's address, and who has it.
type Server struct {
	Address  string    // an IP address or a name in lower case, without a port
	Machines []Machine // empty if nobody is known to have it

	ip netip.Addr // invalid for a name
}

// normalize drops a port, brackets, case and a name's final dot, and spells an IP address in its usual way.
func normalize(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	address = strings.Trim(address, "[]")
	if ip, err := netip.ParseAddr(address); err == nil {
		return ip.Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(address, "."))
}

// server returns the one Server of an address. Its Machines are filled in by findOwners.
func (x *Index) server(address string) *Server {
	address = normalize(address)
	if x.servers[address] == nil {
		ip, _ := netip.ParseAddr(address) // a name leaves it invalid
		x.servers[address] = &Server{Address: address, ip: ip}
	}
	return x.servers[address]
}

// serversAt leaves out the loopback addresses, at which each machine serves only itself.
func (x *Index) serversAt(addresses []string) []*Server {
	var servers []*Server
	for _, address := range addresses {
		if s := x.server(address); !s.ip.IsLoopback() && s.Address != "localhost" && !slices.Contains(servers, s) {
			servers = append(servers, s)
		}
	}
	return servers
}

// findOwners gives each server the machines that are known to have its address. No name is looked up in DNS:
// a server called nas.example.org is the machine with that tag or address, or else the machine named nas.
func (x *Index) findOwners() {
	if len(x.servers) == 0 {
		return
	}
	byFirstLabel := map[string][]*Server{}
	for _, s := range x.servers {
		if _, isService := serviceNamed(s.Address); !s.ip.IsValid() && !isService {
			byFirstLabel[firstLabel(s.Address)] = append(byFirstLabel[firstLabel(s.Address)], s)
		}
	}
	namesakes := map[*Server][]Machine{}
	claim := func(m Machine, name string, addresses []string) {
		for _, address := range addresses {
			if s := x.servers[normalize(address)]; s != nil && !slices.Contains(s.Machines, m) {
				s.Machines = append(s.Machines, m)
			}
		}
		for _, s := range byFirstLabel[firstLabel(name)] {
			if !slices.Contains(namesakes[s], m) {
				namesakes[s] = append(namesakes[s], m)
			}
		}
	}
	for i := range x.placement.Hosts {
		h := &x.placement.Hosts[i]
		claim(Machine{Host: h}, h.Name, append(texts(h.Addresses), h.Address))
		for _, g := range x.guests[h] {
			claim(Machine{h, g}, g.Name, slices.Concat(g.TagList(), texts(g.Agent.Addresses), texts(networkOf(g).Static)))
		}
	}
	for n := range x.nodes {
		if n.Guest != nil && len(n.Addresses) > 0 {
			x.addressedNodes[n.Guest] = true
		}
		if !n.HostUnknown() && !n.GuestDown() {
			claim(Machine{n.Host, n.Guest}, n.Name, addressesOf(n.NodeRecord))
		}
	}
	for s, machines := range namesakes {
		if len(s.Machines) == 0 {
			s.Machines = machines
		}
	}
}

func (x *Index) nodes(yield func(*placement.Node) bool) {
	for _, c := range x.placement.Clusters {
		for i := range c.Nodes {
			if !yield(&c.Nodes[i]) {
				return
			}
		}
	}
}

func firstLabel(name string) string {
	label, _, _ := strings.Cut(strings.ToLower(name), ".")
	return label
}

func texts(addresses []netip.Addr) []string {
	all := make([]string, len(addresses))
	for i, address := range addresses {
		all[i] = address.String()
	}
	return all
}

func addressesOf(n *kube.NodeRecord) []string {
	all := make([]string, len(n.Addresses))
	for i, a := range n.Addresses {
		all[i] = a.Address
	}
	return all
}

func networkOf(g *proxmox.Guest) *proxmox.Network {
	if g.Config == nil {
		return &proxmox.Network{}
	}
	return &g.Config.Network
}

// couldBe reports whether a guest could have the address of a server that nobody is known to have.
func (x *Index) couldBe(g *proxmox.Guest, s *Server) bool {
	// A guest that runs from a storage does not serve it, and a node shows its addresses.
	isServed := func(storage *Storage) bool { return slices.Contains(storage.Servers, s) }
	if x.addressedNodes[g] || slices.ContainsFunc(x.storagesOf[g], isServed) {
		return false
	}
	if !s.ip.IsValid() {
		return true // any guest could have any name
	}
	sameFamily := func(other netip.Addr) bool { return other.IsValid() && other.Is4() == s.ip.Is4() }
	tagged := slices.ContainsFunc(g.TagList(), func(tag string) bool {
		ip, _ := netip.ParseAddr(tag) // any other tag leaves it invalid
		return sameFamily(ip)
	})
	return !tagged && len(g.Agent.Addresses) == 0 && !networkOf(g).AllStatic(s.ip)
}

// UsesUnknownServer reports whether a guest or a pod uses a server at an IP address that nobody is known to have.
func (x *Index) UsesUnknownServer() bool {
	unknown := func(s *Server) bool { return s.ip.IsValid() && len(s.Machines) == 0 }
	for _, v := range x.volumes {
		noService := func(s *Server) bool { return unknown(s) && v.services[s] == nil }
		if slices.ContainsFunc(v.groups, func(g *group) bool { return slices.ContainsFunc(g.servers, noService) && g.inUse() }) {
			return true
		}
	}
	return slices.ContainsFunc(x.Storages, func(s *Storage) bool { return len(s.Users) > 0 && slices.ContainsFunc(s.Servers, unknown) })
}

// mayRun reports whether a guest runs, or its state is not known.
func mayRun(g *proxmox.Guest) bool { return !g.Template && g.HoldsMemory() != maybe.No }
