package advice

import (
	"slices"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// suspects returns the units that are likely to have a part in a harm, on whatever host, or nil for a kind of harm that
// gives no clue. They only save work: the model says whether they do the harm, and every unit is tried if they do not.
func (s *search) suspects(g *goal) []*unit {
	var has func(*placement.Node) bool
	switch c := g.cause.(type) {
	case outage.ControlPlaneStops:
		nodes := slices.Concat(c.Kube.ControlPlane.Members, c.Kube.ControlPlane.APIServers)
		has = func(n *placement.Node) bool {
			return slices.ContainsFunc(nodes, func(other *placement.Node) bool { return other.Name == n.Name })
		}
	case outage.WorkloadStops:
		workload := unique.Make(c.Workload.Workload)
		has = func(n *placement.Node) bool {
			return slices.ContainsFunc(n.Allocation.Replicas, func(r kube.Replica) bool { return r.Workload == workload })
		}
	case outage.BudgetBroken:
		selects := func(p *kube.Pod) bool { return p.Namespace == c.Loss.Namespace && c.Loss.Selector.Matches(p.Labels) }
		has = func(n *placement.Node) bool { return slices.ContainsFunc(n.Allocation.Pods, selects) }
		s.work += s.paperWork
	case outage.PlayersDropped:
		has = firstWithPlayers(c.Kube.Cluster.Source)
	default:
		return nil
	}
	kubeCluster := g.cause.Key().KubeCluster
	var units []*unit
	for _, cluster := range s.base.Placement.Clusters {
		for i := range cluster.Nodes {
			if n := &cluster.Nodes[i]; cluster.Source.Name == kubeCluster && s.unitOf[n.Guest] != nil && has(n) {
				units = append(units, s.unitOf[n.Guest])
			}
		}
	}
	slices.SortFunc(units, func(a, b *unit) int { return a.index - b.index })
	return slices.Compact(units)
}

// firstWithPlayers returns a test that passes one node with players on each host. Any such node does the harm alone.
func firstWithPlayers(source *kube.Snapshot) func(*placement.Node) bool {
	occupied := map[string]bool{}
	for _, set := range source.Games {
		for i := range set.Servers {
			if server := &set.Servers[i]; server.Occupied == maybe.Yes {
				occupied[server.Node] = true
			}
		}
	}
	found := map[*placement.Host]bool{}
	return func(n *placement.Node) bool {
		isFirst := occupied[n.Name] && !found[n.Host]
		found[n.Host] = found[n.Host] || isFirst
		return isFirst
	}
}
