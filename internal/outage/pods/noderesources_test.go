package pods

import (
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestResources(t *testing.T) {
	web := func(on, asks string) replicas { return replicas{name: "web", on: on, asks: asks} }
	other := func(on, asks string) replicas { return replicas{name: "other", on: on, asks: asks} }
	runScenarios(t, []scenario{
		{name: "exactly what is free", nodes: "a, b", pods: []replicas{web("a", "cpu=3"), other("b", "cpu=1")}, both: "moves"},
		{name: "one more than is free", nodes: "a, b", pods: []replicas{web("a", "cpu=3"), other("b", "cpu=2")}, both: "pending/resources(cpu)"},
		{name: "room in sum, and on no node", nodes: "a, b cpu=2, c cpu=2", pods: []replicas{web("a", "cpu=3")}, both: "pending/resources(cpu)"},
		{name: "what the nearest node lacks", nodes: "a, b cpu=1 memory=1, c memory=1", pods: []replicas{web("a", "cpu=2 memory=2")}, both: "pending/resources(memory)"},
		{name: "no pod slot", nodes: "a, b pods=1", pods: []replicas{web("a", ""), other("b", "")}, both: "pending/resources(pods)"},
		{name: "a resource that is not asked for", nodes: "a, b", pods: []replicas{web("a", "cpu=0 memory=1"), other("b", "cpu=9")}, both: "moves"},
		{name: "a resource that the others lack", nodes: "a " + gpu + "=1, b", pods: []replicas{web("a", gpu+"=1")}, both: "pending/resources(" + gpu + ")"},
		{name: "a resource that its own node lacks", nodes: "a, b", pods: []replicas{web("a", gpu+"=1")}, both: "unknown?scheduling"},
		{name: "room for all in any order", nodes: "a cpu=8, b, c", pods: []replicas{web("a a a a", "cpu=2")}, both: "moves, moves, moves, moves"},
		{name: "small pods may split the room", nodes: "a cpu=8, b, c", pods: []replicas{other("a a", "cpu=1"), web("a", "cpu=4")}, both: "moves, moves, may_move?room"},
		{name: "too little in sum", nodes: "a cpu=8, b", pods: []replicas{other("a", "cpu=2"), web("a", "cpu=3")}, both: "may_move/resources(cpu), may_move/resources(cpu)"},
		{name: "too few places", nodes: "a cpu=9, b cpu=5, c cpu=5", pods: []replicas{web("a a a", "cpu=3")}, both: strings.Repeat("may_move/resources(cpu), ", 2) + "may_move/resources(cpu)"},
		{name: "a pod that fits nowhere takes no room", nodes: "a cpu=9, b", pods: []replicas{other("a", "cpu=5"), web("a", "cpu=4")}, both: "pending/resources(cpu), moves"},
		{name: "a waiting pod that fits", nodes: "a, b", pods: []replicas{web("a", "cpu=3"), other("-", "cpu=3")}, both: "may_move?room"},
		{name: "a waiting pod that does not fit", nodes: "a, b", pods: []replicas{web("a", "cpu=3"), other("-", "cpu=5")}, both: "moves"},
		{
			name: "a waiting pod that is gated", nodes: "a, b", both: "moves",
			pods: []replicas{web("a", "cpu=3"), {name: "other", on: "-", asks: "cpu=3", constraints: kube.Constraints{Gated: true}}},
		},
		{name: "a pod of a dead node", nodes: "a, b, c down", pods: []replicas{web("a", "cpu=3"), other("c", "cpu=3")}, both: "may_move?room"},
		{name: "room that a terminating pod holds", nodes: "a, b", pods: []replicas{web("a", "cpu=3"), other("b:terminating", "cpu=3")}, both: "may_move?room"},
		{
			name: "a replacement asks what the spec says", nodes: "a, b cpu=1", pods: []replicas{web("a", "cpu=3")}, both: "moves",
			change: func(s *kube.Snapshot) { s.Nodes[0].Allocation.Pods[0].SpecRequests = amounts("cpu=1") },
		},
	})
}
