package pmxcfs

import (
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// readHA reads ha/manager_status, ha/resources.cfg and the lrm_status of each
// host that the manager knows.
func (r *reader) readHA(facts *proxmox.Facts) error {
	ha := &proxmox.HAFacts{LRM: map[string]proxmox.LRM{}, Requested: map[string]proxmox.HAResource{}}
	if err := readJSON(r, "ha/manager_status", &ha.Manager); err != nil {
		return err
	}
	resources, _, err := r.readSections(proxmox.PartHA, "ha/resources.cfg")
	if err != nil {
		return err
	}
	for _, s := range resources {
		if s.kind == "vm" || s.kind == "ct" {
			ha.Requested[s.kind+":"+s.id] = proxmox.NewHAResource(s.settings)
		}
	}
	for host := range ha.Manager.Hosts {
		if !validHostName(host) {
			continue
		}
		var lrm proxmox.LRM
		if err := readJSON(r, "nodes/"+host+"/lrm_status", &lrm); err != nil {
			r.tracker.Miss(proxmox.PartHA, host, health.Explain(err))
			continue
		}
		ha.LRM[host] = lrm
	}
	facts.HAFacts = ha
	return nil
}
