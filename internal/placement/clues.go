package placement

import (
	"net/netip"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// clues are what a node says about its guest.
type clues struct {
	uuids [2]string // the system's and the provider ID's, in lower case; either can be empty
	vmid  int       // 0 if none
	name  string
	size  size
}

func cluesOf(n *kube.NodeRecord) clues {
	c := clues{name: shortName(n.Name), size: nodeSize(n)}
	c.uuids[0] = strings.ToLower(strings.TrimSpace(n.System.SystemUUID))
	c.vmid, _ = proxmox.ParseVMID(n.InstanceID)
	// proxmox://UUID, or proxmox://REGION/VMID, where REGION is a free name.
	if id, ok := strings.CutPrefix(n.ProviderID, "proxmox://"); ok {
		if slash := strings.LastIndexByte(id, '/'); slash < 0 {
			c.uuids[1] = strings.ToLower(id)
		} else if vmid, ok := proxmox.ParseVMID(id[slash+1:]); ok {
			c.vmid = vmid
		}
	}
	return c
}

func (c clues) hasUUID() bool { return c.uuids != [2]string{} }

func uuidOf(g *proxmox.Guest) string {
	if g.Config == nil || g.Kind != proxmox.QEMU {
		return ""
	}
	return g.Config.UUID
}

// shortName drops case and a DNS suffix.
func shortName(name string) string {
	if label, _, dotted := strings.Cut(name, "."); dotted {
		if _, err := netip.ParseAddr(name); err != nil {
			name = label
		}
	}
	return strings.ToLower(name)
}
