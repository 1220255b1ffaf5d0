package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestStatefulSets(t *testing.T) {
	db := func(on string) []replicas {
		return []replicas{{name: "db", on: on, asks: "cpu=1", controller: kube.StatefulSet}}
	}
	web := replicas{name: "web", on: "a", asks: "cpu=1"}
	runScenarios(t, []scenario{
		{name: "replaced only once it is gone", nodes: "a, b", pods: db("b a a"), loss: "stays, stays", drain: "moves, moves"},
		{name: "a lower one is not Ready", nodes: "a, b", pods: db("b:unready a"), drain: "may_move"},
		{name: "a lower one moves, and was not Ready", nodes: "a, b", pods: db("a:unready a"), drain: "moves, may_move"},
		{name: "a higher one is not Ready", nodes: "a, b", pods: db("a b:unready"), drain: "moves"},
		{
			name: "a lower one is held by its volume", nodes: "a, b", drain: "pending/volume pinned, may_move",
			pods:    []replicas{{name: "db", on: "a a", controller: kube.StatefulSet, volumes: &kube.Volumes{Claims: []string{"data-#"}}}},
			volumes: map[string]kube.Volume{"data-0": {NodeAffinity: nodesWith(hostKey + "=a")}, "data-1": {}},
		},
		{name: "any number may follow one that waits", nodes: "a, b", pods: append(db("-"), web), both: "may_move?room"},
		{name: "but not if it fits nowhere", nodes: "a, b", pods: []replicas{{name: "db", on: "-", asks: "cpu=9", controller: kube.StatefulSet}, web}, both: "moves"},
		{name: "nor if the next is there already", nodes: "a, b", pods: append(db("- b"), web), both: "moves"},
		{
			name: "those that follow count for anti-affinity", nodes: "a, b, c", both: "may_move?room",
			pods: append(db("-"), replicas{name: "web", on: "a", constraints: avoiding(hostKey, "app=db")}),
		},
		{name: "a terminating one will need room again", nodes: "a, b, c cordoned", pods: append(db("c:terminating"), replicas{name: "web", on: "a", asks: "cpu=4"}), both: "may_move?room"},
	})
}
