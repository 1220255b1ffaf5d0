package check

import (
	"maps"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func bootChecks() []Check {
	return []Check{{
		ID: "host_not_rebooted", Severity: Critical, Whole: true, Run: hostsNotRebooted,
		Doc: "with `report --whole --booted-after`: the host is not known to have booted since then",
	}}
}

func hostsNotRebooted(r *run) {
	for _, name := range slices.Sorted(maps.Keys(r.BootedAfter)) {
		after := r.BootedAfter[name]
		subject, h := r.hostNamed(name)
		switch {
		case h == nil || !h.Stats.Started.Known():
			r.add(subject, say("It is not known when host %s has booted.", name), say("Wait until it is online, or check its name."))
		case h.Stats.Started.Value() <= float64(after.Unix()):
			r.add(subject, say("Host %s has not booted since %s.", name, after.UTC().Format(time.RFC3339)), say("Wait for the reboot, or see on its console what holds it up."))
		}
	}
}

// hostNamed takes HOST or CLUSTER/HOST. The host is nil if no source that is up has it.
func (r *run) hostNamed(name string) (Subject, *proxmox.Host) {
	for _, source := range r.Proxmox {
		for i := 0; source.Cluster != nil && i < len(source.Cluster.Hosts); i++ {
			if h := &source.Cluster.Hosts[i]; name == r.HostName(source, h.Name) || name == source.Name+"/"+h.Name {
				return Subject{PVECluster: source.Name, PVEHost: h.Name}, h
			}
		}
	}
	return Subject{PVEHost: name}, nil
}
