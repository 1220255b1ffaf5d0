package check

import (
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func backupChecks() []Check {
	return []Check{
		{
			ID: "guest_no_backup", Severity: Info, Collector: "backup", Doc: "no enabled backup job covers it",
			Reads: []string{proxmox.PartBackup, proxmox.PartPools}, Run: eachGuest(guestNoBackup),
		},
	}
}

func guestNoBackup(r *run, g guest) {
	if g.BackedUp == maybe.No {
		r.add(g.subject(), r.guestOnHost(g)+" is in no backup job.", "Add it to one if it holds data.")
	}
}
