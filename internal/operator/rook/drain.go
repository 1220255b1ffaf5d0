package rook

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
)

// Holds returns why Rook would not let a drain end. At rest its budget allows one OSD to go. Once that one is
// down, Rook lets the rest of its failure domain go, and protects every other domain until Ceph has recovered.
func (c *Ceph) Holds(d operator.Drain) []operator.Hold {
	drained := slices.DeleteFunc(slices.Clone(c.OSDs), func(osd Daemon) bool {
		return !d.Nodes[osd.pod.Node] || !c.cluster.Up(osd.pod.Node) || osd.pod.Terminating
	})
	if len(drained) == 0 || len(c.budgets) == 0 {
		return nil
	}
	hold := operator.Hold{Budget: c.budgets[0], Subject: kube.Key{Name: c.Namespace}}
	for _, b := range c.budgets {
		selects := slices.ContainsFunc(drained, func(osd Daemon) bool { return b.Selector.Matches(osd.pod.Labels) })
		if selects && (isBlocking(b) || b.Allowed == 0 && !b.Stale) {
			hold.Reason, hold.Budget = operator.Recovering, b
			return []operator.Hold{hold}
		}
	}
	if len(drained) == 1 {
		return nil
	}
	// OSDs that share the smallest bucket share every larger one, whatever the pools say.
	if hosts := domainsOf(drained, defaultDomain); c.Unread != "" && (len(hosts) > 1 || hosts[0] == "") {
		hold.Reason, hold.Unread = operator.NotRead, c.Unread
		return []operator.Hold{hold}
	}
	if domains := domainsOf(drained, c.drainLevel()); len(domains) > 1 || domains[0] == "" {
		hold.Reason, hold.Places = operator.SeveralDomains, domains
		return []operator.Hold{hold}
	}
	return c.cluster.NeedsOperator(c.operatorPods, hold.Budget, d)
}

// drainLevel returns the smallest failure domain that a pool names. Rook does not recognize the largest, region.
func (c *Ceph) drainLevel() string {
	levels := Levels()
	for _, level := range levels[:len(levels)-1] {
		if slices.ContainsFunc(c.Pools, func(p Pool) bool { return p.FailureDomain == level }) {
			return level
		}
	}
	return defaultDomain
}

func domainsOf(osds []Daemon, level string) []string {
	var domains []string
	for _, osd := range osds {
		domains = append(domains, osd.Location(level))
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}
