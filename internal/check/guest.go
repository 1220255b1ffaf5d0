package check

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func guestChecks() []Check {
	return []Check{
		{ID: "guest_ha_failed", Severity: Critical, Collector: "ha", Doc: "a guest's HA state is `error`, `fence` or `recovery`", Run: eachGuest(guestHAFailed)},
		{ID: "guest_not_running", Severity: Warning, Collector: "guest", Doc: "HA or `onboot` wants it running, and it is not", Run: eachGuest(guestNotRunning)},
		{
			ID: "guest_no_backup", Severity: Info, Collector: "backup", Doc: "no enabled backup job covers it",
			Reads: []string{proxmox.PartBackup, proxmox.PartPools}, Run: eachGuest(guestNoBackup),
		},
	}
}

func haFailed(g guest) bool {
	return slices.Contains([]string{"error", "fence", "recovery"}, g.HAState)
}

func guestHAFailed(r *run, g guest) {
	switch {
	case g.HAState == "error":
		r.add(g.subject(), fmt.Sprintf("%s is in HA state error, so HA no longer starts it.", r.guestOnHost(g)),
			"Set its HA state to disabled, fix the cause, then set it to started.")
	case haFailed(g):
		r.add(g.subject(), fmt.Sprintf("%s is in HA state %s, and waits to be restarted elsewhere.", r.guestOnHost(g), g.HAState),
			"If that lasts, read the log of pve-ha-crm and check the HA rules.")
	}
}

func guestNotRunning(r *run, g guest) {
	if g.Expected != maybe.Yes || g.Running() != maybe.No || r.Enabled("ha") && haFailed(g) {
		return
	}
	fix := "Start it, or turn off its start at boot."
	if g.HAManaged() {
		fix = "Read its task log, and run ha-manager status."
	}
	r.add(g.subject(), fmt.Sprintf("%s should be running but is %s.", r.guestOnHost(g), g.State), fix)
}

func guestNoBackup(r *run, g guest) {
	if g.BackedUp == maybe.No {
		r.add(g.subject(), r.guestOnHost(g)+" is in no backup job.", "Add it to one if it holds data.")
	}
}
