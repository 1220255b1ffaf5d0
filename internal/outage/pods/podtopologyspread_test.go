package pods

import (
	"cmp"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestSpread(t *testing.T) {
	web := func(on string, s kube.Spread) []replicas {
		s.TopologyKey, s.MaxSkew, s.Selector = cmp.Or(s.TopologyKey, hostKey), cmp.Or(s.MaxSkew, 1), cmp.Or(s.Selector, selecting("app=web"))
		return []replicas{{name: "web", on: on, labels: "version=2", constraints: kube.Constraints{NodeSelector: *selecting("pool=web"), Spread: []kube.Spread{s}}}}
	}
	old := replicas{name: "old", on: "b c", labels: "app=web version=1"}
	const (
		three   = "a pool=web, b pool=web, c pool=web"
		zones   = "a pool=web zone=1, b pool=web zone=1, c pool=web zone=2"
		blocked = "pending/spread"
	)
	runScenarios(t, []scenario{
		{name: "the node that goes stays a domain", nodes: three, pods: web("a b c", kube.Spread{}), both: blocked},
		{name: "unless taints are honored", nodes: three, pods: web("a b c", kube.Spread{HonorTaints: true}), both: "moves"},
		{name: "too few domains", nodes: three, pods: web("a b c", kube.Spread{HonorTaints: true, MinDomains: 3}), both: blocked},
		{name: "a skew of two", nodes: three, pods: web("a b c", kube.Spread{MaxSkew: 2}), both: "moves"},
		{name: "an empty node", nodes: three, pods: web("a b", kube.Spread{}), both: "moves"},
		{name: "two on each node", nodes: three, pods: web("a a b b c c", kube.Spread{}), both: blocked + ", " + blocked},
		{name: "a sibling counts until it is evicted", nodes: three, pods: web("a a b c", kube.Spread{}), both: "may_move, may_move"},
		{name: "the emptiest domain always passes", nodes: three, pods: web("a a a b c", kube.Spread{HonorTaints: true}), both: "moves, moves, moves"},
		{name: "another node of the zone", nodes: zones, pods: web("a c", kube.Spread{TopologyKey: zoneKey}), both: "moves"},
		{name: "a whole zone", nodes: zones, going: "c", pods: web("a c", kube.Spread{TopologyKey: zoneKey}), both: blocked},
		{name: "a node without the key", nodes: "a pool=web zone=1, b pool=web", pods: web("a", kube.Spread{TopologyKey: zoneKey}), both: blocked},
		{name: "nodes of another pool are no domains", nodes: three + ", d", pods: web("a b c", kube.Spread{HonorTaints: true}), both: "moves"},
		{name: "unless affinity is ignored", nodes: three + ", d", pods: web("a b c", kube.Spread{HonorTaints: true, IgnoreAffinity: true}), both: blocked},
		{name: "terminating pods do not count", nodes: three, pods: web("a b c:terminating", kube.Spread{}), both: "moves"},
		{name: "an empty selector counts none", nodes: three, pods: web("a b c", kube.Spread{Selector: selecting("")}), both: "moves"},
		{name: "it does not count itself", nodes: three, pods: append(web("a", kube.Spread{Selector: selecting("version=1")}), old), both: "moves"},
		{name: "pods of another version", nodes: three, pods: append(web("a", kube.Spread{}), old), both: blocked},
		{name: "that matchLabelKeys leaves out", nodes: three, pods: append(web("a", kube.Spread{MatchLabelKeys: []string{"version"}}), old), both: "moves"},
		{name: "pods of another namespace", nodes: three, pods: append(web("a", kube.Spread{}), replicas{name: "web", namespace: "other", on: "b c"}), both: "moves"},
	})
}
