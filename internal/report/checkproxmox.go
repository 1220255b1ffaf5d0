package report

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// The ratios at which something is nearly full.
const (
	hostMemoryWarning = 0.90
	storageWarning    = 0.85
	storageCritical   = 0.95
)

// checkProxmox finds what is wrong in one Proxmox cluster now.
func (b *builder) checkProxmox(source *proxmox.Snapshot) {
	c := source.Cluster
	if c == nil {
		return
	}
	if b.on.host {
		b.checkQuorum(source)
	}
	for i := range c.Hosts {
		b.checkHost(source, &c.Hosts[i])
	}
	for i := range c.Guests {
		if g := &c.Guests[i]; !g.Template {
			b.checkGuest(source, g)
		}
	}
	if b.on.storage {
		b.checkStorages(source)
	}
	if b.on.replication {
		b.checkReplications(source)
	}
}

func (b *builder) checkQuorum(source *proxmox.Snapshot) {
	c, subject := source.Cluster, Subject{PVECluster: source.Name}
	if !c.Quorate {
		b.add(Critical, "quorum_lost", subject,
			fmt.Sprintf("Proxmox cluster %s has no quorum on the host that was read, so no guest can start or change there.", source.Name),
			"Run pvecm status, and bring back the missing hosts or the corosync network.")
	}
	if c.Quorum != nil && c.Quorum.Device != nil && c.Quorum.Device.Connected == maybe.No {
		b.add(Warning, "qdevice_disconnected", subject,
			fmt.Sprintf("The QDevice of %s is not connected, so it gives no vote.", source.Name),
			"Check corosync-qnetd on the device, and corosync-qdevice on the hosts.")
	}
}

func (b *builder) checkHost(source *proxmox.Snapshot, h *proxmox.Host) {
	subject, name := Subject{PVECluster: source.Name, PVEHost: h.Name}, b.hostName(source, h.Name)
	switch memory := h.Stats.MemoryRatio(); {
	case !b.on.host:
	case h.State == proxmox.Offline:
		b.add(Critical, "host_offline", subject, fmt.Sprintf("Host %s is offline.", name), "Check its power, its network and corosync.")
	case h.State == proxmox.Unknown:
		b.add(Warning, "host_unknown", subject, fmt.Sprintf("The state of host %s is not known.", name), "Run pvecm status on it, and check pvestatd there.")
	case !memory.Known:
		b.add(Warning, "host_silent", subject, fmt.Sprintf("Host %s is online but has no recent statistics.", name),
			"Check pvestatd and the clock there. For a saved copy, give --proxmox.max-sample-age=0s.")
	case memory.Value >= hostMemoryWarning:
		b.add(Warning, "host_memory_full", subject, fmt.Sprintf("Host %s uses %s of its memory.", name, words.Percent(memory)), "Move or shrink a guest, or cap the ZFS cache.")
	}
	if b.on.ha && h.Maintenance == maybe.Yes {
		b.add(Info, "host_maintenance", subject, fmt.Sprintf("Host %s is in HA maintenance, so HA puts no guest there.", name),
			"When the work is done, run ha-manager crm-command node-maintenance disable.")
	}
}

func (b *builder) checkGuest(source *proxmox.Snapshot, g *proxmox.Guest) {
	subject := Subject{PVECluster: source.Name, PVEHost: g.Host, VMID: g.VMID}
	name := func() string { return words.Capital(b.guestName(g)) + " on " + b.hostName(source, g.Host) }
	switch {
	case b.on.ha && g.HAState == "error":
		b.add(Critical, "guest_ha_failed", subject, fmt.Sprintf("%s is in HA state error, so HA no longer starts it.", name()),
			"Set its HA state to disabled, fix the cause, then set it to started.")
	case b.on.ha && slices.Contains([]string{"fence", "recovery"}, g.HAState):
		b.add(Critical, "guest_ha_failed", subject, fmt.Sprintf("%s is in HA state %s, and waits to be restarted elsewhere.", name(), g.HAState),
			"If that lasts, read the log of pve-ha-crm and check the HA rules.")
	case b.on.guest && g.Expected == maybe.Yes && g.Running() == maybe.No:
		fix := "Start it, or turn off its start at boot."
		if g.HAManaged() {
			fix = "Read its task log, and run ha-manager status."
		}
		b.add(Warning, "guest_not_running", subject, fmt.Sprintf("%s should be running but is %s.", name(), g.State), fix)
	}
	if b.on.backup && g.BackedUp == maybe.No {
		b.add(Info, "guest_no_backup", subject, name()+" is in no backup job.", "Add it to one if it holds data.")
	}
}

func (b *builder) checkStorages(source *proxmox.Snapshot) {
	told := map[string]bool{} // a shared storage is as full on one host as on the next
	for i := range source.Cluster.Storages {
		s := &source.Cluster.Storages[i]
		subject, where := Subject{PVECluster: source.Name, PVEHost: s.Host, Storage: s.Name}, "on "+b.hostName(source, s.Host)
		if s.Active == maybe.No {
			b.add(Warning, "storage_inactive", subject, fmt.Sprintf("Storage %s is not active %s.", s.Name, where), "Run pvesm status there.")
			continue
		}
		used := s.UsedRatio()
		if !used.Known || used.Value < storageWarning || told[s.Name] {
			continue
		}
		if s.Shared == maybe.Yes {
			told[s.Name], subject.PVEHost, where = true, "", "of "+source.Name
		}
		severity := Warning
		if used.Value >= storageCritical {
			severity = Critical
		}
		b.add(severity, "storage_full", subject, fmt.Sprintf("Storage %s %s is %s full.", s.Name, where, words.Percent(used)), "Free some space, or grow it.")
	}
}

func (b *builder) checkReplications(source *proxmox.Snapshot) {
	for i := range source.Cluster.Replications {
		r := &source.Cluster.Replications[i]
		if failures := int(r.Failures.Value); r.Enabled && failures > 0 {
			g := source.Cluster.Guest(r.VMID)
			b.add(Warning, "replication_failing", Subject{PVECluster: source.Name, PVEHost: g.Host, VMID: g.VMID},
				fmt.Sprintf("Replication of %s to %s has failed %s in a row.", b.guestName(g), b.hostName(source, r.Target), words.Plural(failures, "time")),
				"Run pvesr status on "+g.Host+".")
		}
	}
}
