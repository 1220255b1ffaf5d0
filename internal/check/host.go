package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// hostMemoryWarning is the ratio at which a host's memory is nearly full.
const hostMemoryWarning = 0.90

func hostChecks() []Check {
	return append(offlineChecks(), []Check{
		{ID: "host_unknown", Severity: Warning, Collector: "host", Whole: true, Doc: "a host's state is unknown", Run: eachHost(hostUnknown)},
		{
			ID: "host_silent", Severity: Warning, Collector: "host", Whole: true, Run: eachHost(hostSilent),
			Doc: "an online host has no recent statistics",
		},
		pressureCheck(),
		{
			ID: "host_memory_full", Severity: Warning, Collector: "host", Run: eachHost(hostMemoryFull),
			Doc: fmt.Sprintf("a host uses %v%% of its memory or more, not counting the ZFS cache that can be freed", 100*hostMemoryWarning),
		},
		{
			ID: "host_overcommitted", Severity: Warning, Collector: "host", Run: eachHost(hostOvercommitted),
			Doc: "a host's VMs may use more memory than the host has, even with ballooning",
		},
		{
			ID: "qdevice_missing", Severity: Info, Collector: "host", Run: eachCluster(qdeviceMissing),
			Doc: "the hosts have an even number of votes, and the API shows no QDevice. A QDevice whose daemon is dead can look the same",
		},
		{
			ID: "host_maintenance", Severity: Info, Collector: "ha", Whole: true, Run: eachHost(hostMaintenance),
			Doc: "a host is in HA maintenance",
		},
	}...)
}

// inMaintenance says that what is wrong with the host and its guests is deliberate.
// The alerts are silent then too, and hostMaintenance tells of it.
func (r *run) inMaintenance(source *proxmox.Snapshot, name string) bool {
	h := source.Cluster.Host(name)
	return h != nil && h.Maintenance == maybe.Yes && r.Enabled("ha")
}

func hostUnknown(r *run, h host) {
	if h.State == proxmox.Unknown {
		r.add(h.subject, say("The state of host %s is not known.", h.name), say("Run `pvecm status` on it, and check pvestatd there."))
	}
}

func hostSilent(r *run, h host) {
	if h.State == proxmox.Online && !h.Stats.MemoryRatio().Known() && !r.inMaintenance(h.source, h.Name) {
		r.add(h.subject, say("Host %s is online but has no recent statistics.", h.name),
			say("Check pvestatd and the clock there. For a saved copy, give `--proxmox.max-sample-age=0s`."))
	}
}

func hostMemoryFull(r *run, h host) {
	memory := h.FirmMemoryRatio()
	if memory.Value() < hostMemoryWarning {
		return
	}
	besides, fix := "", say("Move or shrink a guest.")
	if cache := h.ReclaimableCache(); !cache.Known() {
		fix = say("Move or shrink a guest. If the host has ZFS, this counts its cache, which gives way.")
	} else if cache.Value() > 0 {
		besides = ", besides ZFS cache that gives way"
	}
	r.add(h.subject, say("Host %s uses %s of its memory%s.", h.name, words.Percent(memory), besides), fix)
}

func hostOvercommitted(r *run, h host) {
	if h.PromisedMemory.Div(h.Stats.MemoryTotal).Value() > 1 && !r.inMaintenance(h.source, h.Name) {
		r.add(h.subject,
			say("Host %s has %s of memory, and has promised its VMs %s that ballooning cannot take back.",
				h.name, words.Quantity(h.Stats.MemoryTotal, words.Byte), words.Quantity(h.PromisedMemory, words.Byte)),
			say("Move or shrink a VM, or the kernel may kill one when they use it."))
	}
}

func qdeviceMissing(r *run, source *proxmox.Snapshot) {
	if q := source.Cluster.Quorum; q != nil && q.DeviceUnsure && q.HostVotes() > 0 && q.HostVotes()%2 == 0 {
		r.add(Subject{PVECluster: source.Name},
			say("Proxmox cluster %s has %d votes, and no QDevice answers to break a tie.", clusterName(source), q.HostVotes()),
			say("Is one configured in /etc/pve/corosync.conf? Then its daemon is dead: check corosync-qdevice on the hosts."))
	}
}

func hostMaintenance(r *run, h host) {
	if h.Maintenance != maybe.Yes {
		return
	}
	state := "in HA maintenance"
	if h.State == proxmox.Offline {
		state = "offline in HA maintenance"
	}
	if h.MaintenanceRequested == maybe.No {
		r.add(h.subject, say("Host %s is %s, which its shutdown began and no operator asked for.", h.name, state),
			say("It ends when the host has booted. If that takes long, look at its console."))
		return
	}
	r.add(h.subject, say("Host %s is %s, so HA puts no guest there.", h.name, state),
		say("When the work is done, run `ha-manager crm-command node-maintenance disable %s`.", h.Name))
}
