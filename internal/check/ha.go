package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func haChecks() []Check {
	return []Check{{
		ID: "ha_disarmed", Severity: Warning, Collector: "ha", Run: eachCluster(haDisarmed),
		Doc: "HA is disarmed, and has guests",
	}}
}

func haDisarmed(r *run, source *proxmox.Snapshot) {
	if ha := source.Cluster.HA; ha != nil && ha.Disarmed != "" && ha.Resources > 0 {
		r.add(Subject{PVECluster: source.Name},
			fmt.Sprintf("HA is disarmed in %s, so it recovers no guest, and ignores a request for maintenance.", source.Name),
			"Once the work that needed it is done, run on any host: ha-manager crm-command arm-ha")
	}
}
