package proxmox

import (
	"net/netip"
	"slices"
	"strings"
)

// WhoHas returns the host, or else the guest, that has an IP address or a host name. Both are nil if none is known to.
//
// A guest has the addresses that its agent or its config gives, and each that is one of its tags.
// A name is also that of a host or guest that is named like it, or like its first label.
func (c *Cluster) WhoHas(address string) (*Host, *Guest) {
	if address == "" {
		return nil, nil
	}
	ip, err := netip.ParseAddr(address)
	isIP := err == nil
	label, _, _ := strings.Cut(address, ".")
	named := func(name string) bool {
		return !isIP && (strings.EqualFold(name, address) || strings.EqualFold(name, label))
	}
	if len(c.Hosts) == 1 && (ip.IsLoopback() || named("localhost")) {
		return &c.Hosts[0], nil
	}
	for i := range c.Hosts {
		if h := &c.Hosts[i]; h.Address == address || slices.Contains(h.Addresses, ip) || named(h.Name) {
			return h, nil
		}
	}
	var namesake *Guest
	for i := range c.Guests {
		switch g := &c.Guests[i]; {
		case g.Template:
		case g.HasTag(address) || slices.Contains(g.Agent.Addresses, ip) || g.Config != nil && slices.Contains(g.Config.Network.Static, ip):
			return nil, g
		case named(g.Name):
			namesake = g
		}
	}
	return nil, namesake
}
