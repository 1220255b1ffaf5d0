package report

import (
	"errors"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Reboot says whether a host can be rebooted now.
type Reboot struct {
	PVECluster Word       `json:"pve_cluster"`
	PVEHost    string     `json:"pve_host"`
	Safe       maybe.Bool `json:"safe"`
}

// ForHost reports what losing one host would cost. The name is HOST or CLUSTER/HOST.
func ForHost(snapshot *stack.Snapshot, enabled Enabled, name string) (*Report, error) {
	if snapshot.Placement == nil {
		return nil, errors.New("--host needs the placement collector; leave out --no-collector.placement")
	}
	model := outage.New(snapshot)
	target, err := model.Find(name)
	if err != nil {
		return nil, err
	}
	outcome := model.Assess(outage.Scenario{Hosts: []outage.Target{target}})
	r := newBuilder(snapshot, enabled).report(check.Outcome(snapshot, check.Options{Enabled: enabled}, outcome))
	r.Reboot = &Reboot{PVECluster: Word(target.PVECluster), PVEHost: target.Name, Safe: outcome.Safe()}
	r.narrow(target.PVECluster, target.Name)
	return r, nil
}

// narrow drops every other host, and the nodes that are known to be on those.
func (r *Report) narrow(pveCluster, host string) {
	r.narrowed = true
	r.PVEClusters = slices.DeleteFunc(r.PVEClusters, func(c PVECluster) bool { return c.Name != pveCluster })
	for i := range r.PVEClusters {
		c := &r.PVEClusters[i]
		c.Hosts = slices.DeleteFunc(c.Hosts, func(h Host) bool { return h.Name != host })
	}
	for i := range r.KubeClusters {
		c := &r.KubeClusters[i]
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n Node) bool {
			if n.Placement == nil {
				return n.Unmatched == Word(placement.NotFound)
			}
			return n.Placement.PVECluster != pveCluster || n.Placement.PVEHost != host
		})
	}
}
