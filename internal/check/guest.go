package check

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// guestDiskWarning is the ratio at which a container's root disk is nearly full.
const guestDiskWarning = 0.9

func guestChecks() []Check {
	return []Check{
		{
			ID: "guest_ha_failed", Severity: Critical, Collector: "ha", Whole: true, Reads: []string{proxmox.PartHA}, Run: eachGuest(guestHAFailed),
			Doc: "a guest's HA state is `error`, `fence` or `recovery`",
		},
		{ID: "guest_io_error", Severity: Critical, Collector: "guest", Doc: "an I/O error has frozen a VM", Run: eachGuest(guestIOError)},
		{
			ID: "guest_not_running", Severity: Warning, Collector: "guest", Whole: true, Reads: []string{proxmox.PartConfig}, Run: eachGuest(guestNotRunning),
			Doc: "a guest does not run although HA or `onboot` says that it should, unless it is hibernated, locked, or on a host in maintenance",
		},
		{
			ID: "guest_disk_full", Severity: Warning, Collector: "guest", Run: eachGuest(guestDiskFull),
			Doc: fmt.Sprintf("a container's root disk is %v%% full", 100*guestDiskWarning),
		},
		guestPressureCheck(),
		{
			ID: "guest_orphaned", Severity: Warning, Collector: "guest", Run: eachCluster(guestOrphaned),
			Doc: "a guest's config belongs to a host that is not a member of the cluster",
		},
	}
}

func haFailed(g guest) bool {
	return slices.Contains([]string{"error", "fence", "recovery"}, g.HAState)
}

func guestHAFailed(r *run, g guest) {
	if r.inMaintenance(g.source, g.Host) {
		return
	}
	switch {
	case g.HAState == "error":
		r.add(g.subject(), say("%s is in HA state error, so HA no longer starts it.", r.guestOnHost(g)),
			say("Set its HA state to disabled, fix the cause, then set it to started."))
	case haFailed(g):
		r.add(g.subject(), say("%s is in HA state %s, and waits to be restarted elsewhere.", r.guestOnHost(g), g.HAState),
			say("If that lasts, read the log of pve-ha-crm and check the HA rules."))
	}
}

func guestIOError(r *run, g guest) {
	if g.State == proxmox.IOError {
		r.add(g.subject(), say("%s is frozen by an I/O error, most often from a full or lost storage.", r.guestOnHost(g)),
			say("Mend the storage, then run `qm resume %d` on %s. Stopping it loses what it has not written.", g.VMID, g.Host))
	}
}

// pauseLocks are held while a guest is down on purpose. PvestackGuestDown has the same list.
func pauseLocks() []string {
	return []string{"backup", "create", "migrate", "rollback", "suspended", "suspending"}
}

func guestNotRunning(r *run, g guest) {
	if g.Expected != maybe.Yes || g.Running() != maybe.No || r.Enabled("ha") && haFailed(g) {
		return
	}
	if g.State == proxmox.IOError || slices.Contains(pauseLocks(), g.Lock) || r.inMaintenance(g.source, g.Host) {
		return
	}
	fix := say("Start it, or turn off its start at boot.")
	switch {
	case slices.Contains([]string{"paused", "prelaunch", "suspended"}, g.State):
		fix = say("Run `qm resume %d` on %s.", g.VMID, g.Host)
	case g.HoldsMemory() == maybe.Yes:
		fix = say("Its process is still there: look at its console and its task log.")
	case g.HAManaged():
		fix = say("Read its task log, and run `ha-manager status`.")
	}
	r.add(g.subject(), say("%s should be running but is %s.", r.guestOnHost(g), g.State), fix)
}

// guestDiskFull finds only containers, since Proxmox does not know how full a VM's disk is.
func guestDiskFull(r *run, g guest) {
	if used := g.Stats.DiskUsed.Div(g.Stats.DiskTotal); used.Value() >= guestDiskWarning {
		r.add(g.subject(),
			say("%s has filled %s of its root disk of %s.", r.guestOnHost(g), words.Percent(used), words.Quantity(g.Stats.DiskTotal, words.Byte)),
			say("Free some space in it, or grow the disk on %s: `pct resize %d rootfs +2G`", g.Host, g.VMID))
	}
}

func guestOrphaned(r *run, source *proxmox.Snapshot) {
	for i := range source.Cluster.Orphans {
		g := &source.Cluster.Orphans[i]
		r.add(Subject{PVECluster: source.Name, VMID: g.VMID},
			say("%s belongs to host %s, which is no member of %s, so it cannot run here.", r.GuestName(source, g).Capital(), g.Host, clusterName(source)),
			say("If that host was renamed or is gone for good, move the config from /etc/pve/nodes/%s to a member's folder, or out of /etc/pve.", g.Host))
	}
}
