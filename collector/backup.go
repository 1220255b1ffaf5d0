package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func backupMetrics(c *catalog) fill {
	guest := c.subject("pve_cluster", "vmid")
	scheduled := guest.gauge("guest_backup_scheduled", "Whether an enabled backup job covers the guest. It does not say that a backup worked. No series for a template.")
	return eachProxmox(func(w *writer, name string, c *proxmox.Cluster) {
		for i := range c.Guests {
			if g := &c.Guests[i]; !g.Template {
				o := guest.of(w, name, strconv.Itoa(g.VMID))
				o.reading(scheduled, g.BackedUp.Float())
			}
		}
	})
}
