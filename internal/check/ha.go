package check

import (
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func haChecks() []Check {
	reads := []string{proxmox.PartHA}
	return []Check{
		{ID: "ha_disarmed", Severity: Warning, Collector: "ha", Run: eachCluster(haDisarmed), Doc: "HA manages guests, but is disarmed"},
		{
			ID: "ha_agent_stopped", Severity: Warning, Collector: "ha", Whole: true, Reads: reads, Run: eachHost(haAgentStopped),
			Doc: "HA manages guests, but pve-ha-lrm does not run on an online host",
		},
		{
			ID: "host_shutting_down", Severity: Info, Collector: "ha", Whole: true, Reads: reads, Run: eachHost(hostShuttingDown),
			Doc: "a host is still online, but its HA agent reports that it is shutting down",
		},
	}
}

func haAgentStopped(r *run, h host) {
	if h.source.Cluster.HAAgentStopped(h.Host) && !r.inMaintenance(h.source, h.Name) {
		r.add(h.subject, say("The HA agent does not run on %s, so the guests that HA has there or sends there freeze.", h.name),
			say("Unless the host is restarting, run there: `systemctl start pve-ha-lrm`"))
	}
}

func hostShuttingDown(r *run, h host) {
	if h.ShuttingDown() {
		r.add(h.subject, say("Host %s is shutting down.", h.name), say("Take no other host down until it is back."))
	}
}

func haDisarmed(r *run, source *proxmox.Snapshot) {
	if ha := source.Cluster.HA; ha != nil && ha.Disarmed != "" && ha.Resources > 0 {
		r.add(Subject{PVECluster: source.Name},
			say("HA is disarmed in %s, so it recovers no guest, and ignores a request for maintenance.", clusterName(source)),
			say("Once the work that needed it is done, run on any host: `ha-manager crm-command arm-ha`"))
	}
}
