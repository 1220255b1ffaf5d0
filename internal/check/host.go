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
	return []Check{
		{ID: "host_offline", Severity: Critical, Collector: "host", Doc: "a host is offline", Run: eachHost(hostOffline)},
		{ID: "host_unknown", Severity: Warning, Collector: "host", Doc: "its state is unknown", Run: eachHost(hostUnknown)},
		{ID: "host_silent", Severity: Warning, Collector: "host", Doc: "it has no recent statistics", Run: eachHost(hostSilent)},
		{
			ID: "host_memory_full", Severity: Warning, Collector: "host", Run: eachHost(hostMemoryFull),
			Doc: fmt.Sprintf("it uses %v%% of its memory or more. A VM above its capacity is normal, and no finding", 100*hostMemoryWarning),
		},
		{ID: "host_maintenance", Severity: Info, Collector: "ha", Doc: "it is in HA maintenance", Run: eachHost(hostMaintenance)},
	}
}

func hostOffline(r *run, h host) {
	if h.State == proxmox.Offline {
		r.add(h.subject, fmt.Sprintf("Host %s is offline.", h.name), "Check its power, its network and corosync.")
	}
}

func hostUnknown(r *run, h host) {
	if h.State == proxmox.Unknown {
		r.add(h.subject, fmt.Sprintf("The state of host %s is not known.", h.name), "Run pvecm status on it, and check pvestatd there.")
	}
}

func hostSilent(r *run, h host) {
	if h.State == proxmox.Online && !h.Stats.MemoryRatio().Known {
		r.add(h.subject, fmt.Sprintf("Host %s is online but has no recent statistics.", h.name),
			"Check pvestatd and the clock there. For a saved copy, give --proxmox.max-sample-age=0s.")
	}
}

func hostMemoryFull(r *run, h host) {
	if memory := h.Stats.MemoryRatio(); memory.Value >= hostMemoryWarning {
		r.add(h.subject, fmt.Sprintf("Host %s uses %s of its memory.", h.name, words.Percent(memory)), "Move or shrink a guest, or cap the ZFS cache.")
	}
}

func hostMaintenance(r *run, h host) {
	if h.Maintenance == maybe.Yes {
		r.add(h.subject, fmt.Sprintf("Host %s is in HA maintenance, so HA puts no guest there.", h.name),
			"When the work is done, run ha-manager crm-command node-maintenance disable "+h.Name+".")
	}
}
