package report

import (
	"errors"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Reboot says whether some hosts can be rebooted now, together.
type Reboot struct {
	PVECluster Word       `json:"pve_cluster"` // of the first
	PVEHost    string     `json:"pve_host"`
	Hosts      []string   `json:"hosts"` // as --host takes them
	Safe       maybe.Bool `json:"safe"`
	NotChecked []string   `json:"not_checked"`
	Fates

	Answer   string `json:"-"` // Safe in words, and then what was not checked
	Bearable bool   `json:"-"` // it is not safe, but nothing is critical
	Obstacle string `json:"-"` // the worst finding, unless it is safe
}

// ForHosts reports what losing some hosts together would cost. A name is HOST or CLUSTER/HOST.
func ForHosts(snapshot *stack.Snapshot, options check.Options, names ...string) (*Report, error) {
	model, targets, err := findHosts(snapshot, names)
	if err != nil {
		return nil, err
	}
	outcome := model.Assess(outage.Scenario{Hosts: targets})
	r := newBuilder(snapshot, options.Enabled).report(check.Outcome(snapshot, options, outcome))
	r.Reboot = newReboot(snapshot, options.Terms, targets, outcome, r.Findings)
	r.Reboot.Fates = newFates(outcome, options)
	r.narrow(targets)
	return r, nil
}

func findHosts(snapshot *stack.Snapshot, names []string) (*outage.Model, []outage.Target, error) {
	if snapshot.Placement == nil {
		return nil, nil, errors.New("this needs the placement collector; leave out --no-collector.placement")
	}
	model := outage.New(snapshot)
	var targets []outage.Target
	for _, name := range names {
		target, err := model.Find(name)
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(targets, func(t outage.Target) bool { return t.Is(target.PVECluster, target.Name) }) {
			targets = append(targets, target)
		}
	}
	return model, targets, nil
}

func newReboot(snapshot *stack.Snapshot, terms check.Terms, targets []outage.Target, o *outage.Outcome, findings []Finding) *Reboot {
	r := &Reboot{PVECluster: Word(targets[0].PVECluster), PVEHost: targets[0].Name, Safe: terms.Verdict(o, findings), NotChecked: append([]string{}, o.NotChecked...)}
	for _, t := range targets {
		r.Hosts = append(r.Hosts, t.In(snapshot))
	}
	r.Bearable = r.Safe == maybe.No && count(findings, check.Critical) == 0
	if r.Safe != maybe.Yes && len(findings) > 0 {
		r.Obstacle = findings[0].Message
	}
	has := func(match func(Finding) bool) bool { return slices.ContainsFunc(findings, match) }
	switch {
	case r.Bearable:
		r.Answer = "Only at a cost."
	case r.Safe == maybe.No:
		r.Answer = "No."
	case r.Safe == maybe.Unknown:
		r.Answer = "That cannot be known, so take it as no."
	case has(func(f Finding) bool { return f.Accepted && f.Severity != check.Info }):
		r.Answer = "Yes, with what you accept."
	case has(func(f Finding) bool { return f.Check == check.LossGuests }):
		r.Answer = "Yes, though its guests stop with it."
	default:
		r.Answer = "Yes."
	}
	r.Answer += notCheckedSuffix(r.NotChecked)
	return r
}

func notCheckedSuffix(what []string) string {
	if len(what) == 0 {
		return ""
	}
	return " Not checked: " + strings.Join(what, ", ") + "."
}

// narrow drops every other host, and the nodes that are known to be on those.
func (r *Report) narrow(targets []outage.Target) {
	other := func(pveCluster, host string) bool {
		return !slices.ContainsFunc(targets, func(t outage.Target) bool { return t.Is(pveCluster, host) })
	}
	r.narrowed = true
	r.PVEClusters = slices.DeleteFunc(r.PVEClusters, func(c PVECluster) bool {
		return !slices.ContainsFunc(targets, func(t outage.Target) bool { return t.PVECluster == c.Name })
	})
	for i := range r.PVEClusters {
		c := &r.PVEClusters[i]
		c.Hosts = slices.DeleteFunc(c.Hosts, func(h Host) bool { return other(c.Name, h.Name) })
	}
	for i := range r.KubeClusters {
		c := &r.KubeClusters[i]
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n Node) bool {
			if n.Placement == nil {
				return n.Unmatched == Word(placement.NotFound)
			}
			return other(n.Placement.PVECluster, n.Placement.PVEHost)
		})
	}
}
