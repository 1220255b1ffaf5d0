package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func avoiding(key, labels string) kube.Constraints {
	return kube.Constraints{AntiAffinity: []kube.PodTerm{{TopologyKey: key, Selector: selecting(labels)}}}
}

func TestAntiAffinity(t *testing.T) {
	web := func(on, key string) []replicas {
		return []replicas{{name: "web", on: on, constraints: avoiding(key, "app=web")}}
	}
	across := func(term kube.PodTerm) []replicas {
		term.TopologyKey, term.Selector = hostKey, selecting("app=db")
		return []replicas{{name: "web", on: "a", constraints: kube.Constraints{AntiAffinity: []kube.PodTerm{term}}}, {name: "db", namespace: "data", on: "b"}}
	}
	labelled := func(s *kube.Snapshot) {
		s.Scheduling.Namespaces = map[kube.Key]*kube.Labels{{Name: "data"}: new(kube.NewLabels(pairs("team=x"))), {Name: "default"}: {}}
	}
	const blocked = "pending/pod_affinity"
	runScenarios(t, []scenario{
		{name: "a replica on each node", nodes: "a, b, c", pods: web("a b c", hostKey), both: blocked},
		{name: "a spare node", nodes: "a, b, c", pods: web("a b", hostKey), both: "moves"},
		{name: "a spare node for each", nodes: "a, b, c, d", going: "a b", pods: web("a b", hostKey), both: "moves, moves"},
		{name: "the dead pod keeps its zone", nodes: "a zone=1, b zone=1, c zone=2", pods: web("a c", zoneKey), loss: blocked, drain: "moves"},
		{name: "a node without the key", nodes: "a zone=1, b zone=2, c", pods: web("a b", zoneKey), both: "moves"},
		{name: "that of another pod", nodes: "a, b", pods: []replicas{{name: "web", on: "a"}, {name: "db", on: "b", constraints: avoiding(hostKey, "app=web")}}, both: blocked},
		{
			name: "no selector", nodes: "a, b", both: "moves",
			pods: []replicas{{name: "web", on: "a b", constraints: kube.Constraints{AntiAffinity: []kube.PodTerm{{TopologyKey: hostKey}}}}},
		},
		{name: "only its own namespace", nodes: "a, b", pods: across(kube.PodTerm{}), both: "moves"},
		{name: "a listed namespace", nodes: "a, b", pods: across(kube.PodTerm{Namespaces: []string{"data"}}), both: blocked},
		{name: "all namespaces", nodes: "a, b", pods: across(kube.PodTerm{NamespaceSelector: selecting("")}), both: blocked},
		{name: "a selected namespace", nodes: "a, b", pods: across(kube.PodTerm{NamespaceSelector: selecting("team=x")}), change: labelled, both: blocked},
		{name: "one that is not selected", nodes: "a, b", pods: across(kube.PodTerm{NamespaceSelector: selecting("team=y")}), change: labelled, both: "moves"},
		{name: "namespaces are not read", nodes: "a, b", pods: across(kube.PodTerm{NamespaceSelector: selecting("team=x")}), both: "unknown?namespaces"},
		{name: "by name, they need not be", nodes: "a, b", pods: across(kube.PodTerm{NamespaceSelector: selecting("kubernetes.io/metadata.name=data")}), both: blocked},
	})
}

func TestAffinity(t *testing.T) {
	web := func(on, key string, selectors ...string) replicas {
		r := replicas{name: "web", on: on}
		for _, labels := range selectors {
			r.constraints.Affinity = append(r.constraints.Affinity, kube.PodTerm{TopologyKey: key, Selector: selecting(labels)})
		}
		return r
	}
	db := func(on string) replicas { return replicas{name: "db", on: on} }
	const zones, blocked = "a zone=1, b zone=1, c zone=2", "pending/pod_affinity"
	runScenarios(t, []scenario{
		{name: "a partner in the zone", nodes: zones, pods: []replicas{web("a", zoneKey, "app=db"), db("b")}, both: "moves"},
		{name: "no partner", nodes: zones, pods: []replicas{web("a", zoneKey, "app=db")}, both: blocked},
		{name: "its partner's node is closed", nodes: "a, b cordoned, c", pods: []replicas{web("a", hostKey, "app=db"), db("b")}, both: blocked},
		{name: "its partner moves too", nodes: zones, pods: []replicas{web("a", hostKey, "app=db"), db("a")}, both: "moves, may_move"},
		{name: "one partner must match all terms", nodes: zones, pods: []replicas{web("a", zoneKey, "app=db", "app=cache"), db("b"), {name: "cache", on: "b"}}, both: blocked},
		{name: "the first of its kind", nodes: zones, pods: []replicas{web("a", hostKey, "app=web")}, loss: blocked, drain: "moves"},
		{name: "a node without the key", nodes: "a zone=1, b", pods: []replicas{web("a", zoneKey, "app=web")}, both: blocked},
	})
}
