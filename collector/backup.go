package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func backupMetrics(c *expo.Catalog) fill {
	guest := c.Subject("pve_cluster", "vmid")
	scheduled := guest.Gauge("guest_backup_scheduled", "Whether an enabled backup job covers the guest. It does not say that a backup worked. No series for a template.")
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		for i := range c.Guests {
			if g := &c.Guests[i]; !g.Template {
				o := guest.Of(w, name, strconv.Itoa(g.VMID))
				o.Reading(scheduled, g.BackedUp.Float())
			}
		}
	})
}

func backupCollector() collector {
	return collector{name: "backup", help: "backup cover", declare: backupMetrics, proxmox: []string{proxmox.PartStatus, proxmox.PartPools, proxmox.PartBackup}}
}
