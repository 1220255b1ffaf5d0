package proxmox

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// PartAddresses is the addresses of each host's interfaces. Only the API has it.
const PartAddresses = "addresses"

// Network is what a guest's config says of its addresses: a container's in its
// interfaces, and a VM's in its cloud-init settings.
type Network struct {
	Static []netip.Addr // sorted

	// Each has one bit for each of net0 to net31.
	interfaces, withIPv4, withIPv6 uint32
}

// Set takes one key of a config, and ignores those that are not about the network.
func (n *Network) Set(key, value string) {
	name := keyName(key)
	if name != "net" && name != "ipconfig" {
		return
	}
	index, err := strconv.ParseUint(key[len(name):], 10, 5)
	if err != nil {
		return
	}
	bit := uint32(1) << index
	if name == "net" {
		n.interfaces |= bit
	}
	if n.addStatic(property(value, "ip")) {
		n.withIPv4 |= bit
	}
	if n.addStatic(property(value, "ip6")) {
		n.withIPv6 |= bit
	}
}

// addStatic reports whether the value is an address, and not a word such as dhcp.
func (n *Network) addStatic(value string) bool {
	prefix, err := netip.ParsePrefix(value)
	if err != nil {
		return false
	}
	if i, found := slices.BinarySearchFunc(n.Static, prefix.Addr(), netip.Addr.Compare); !found {
		n.Static = slices.Insert(n.Static, i, prefix.Addr())
	}
	return true
}

// AllStatic reports whether every interface has a static address of the same family as like.
func (n *Network) AllStatic(like netip.Addr) bool {
	static := n.withIPv6
	if like.Is4() {
		static = n.withIPv4
	}
	return n.interfaces != 0 && n.interfaces&^static == 0
}

// StorageServers says where a storage's data comes from. It is empty for a storage on the hosts' own disks or their own Ceph.
type StorageServers struct {
	// Addresses are IP addresses or names, as storage.cfg spells them. They may have a port.
	Addresses []string
	// Base is the iSCSI storage that an LVM storage lies on.
	Base string
}

// NewStorageServers reads them from a storage's settings.
func NewStorageServers(settings map[string]string) StorageServers {
	var s StorageServers
	for _, key := range []string{"server", "server2", "portal", "monhost"} {
		s.Addresses = append(s.Addresses, ParseList(settings[key])...)
	}
	s.Base, _, _ = strings.Cut(settings["base"], ":")
	return s
}
