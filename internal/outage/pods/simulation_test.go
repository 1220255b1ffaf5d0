package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestControllers(t *testing.T) {
	of := func(controller kube.Controller) []replicas {
		return []replicas{{name: "web", on: "a", controller: controller}}
	}
	runScenarios(t, []scenario{
		{name: "DaemonSet", nodes: "a, b", pods: of(kube.DaemonSet), budgets: budgetOf(1, 1), both: "stays"},
		{name: "none", nodes: "a, b", pods: []replicas{{name: "web", on: "a", bare: true}}, both: "gone"},
		{name: "Job", nodes: "a, b", pods: of(kube.Job), loss: "unknown", drain: "moves"},
		{name: "an operator", nodes: "a, b", pods: of(kube.OtherController), loss: "unknown", drain: "moves"},
		{name: "an operator, and no node", nodes: "a, b cordoned", pods: of(kube.OtherController), both: "pending/taint"},
		{name: "its template names the node", nodes: "a, b", pods: of(kube.FixedNode), both: "stays"},
		{name: "another scheduler", nodes: "a, b cordoned", pods: []replicas{{name: "web", on: "a", constraints: kube.Constraints{Unmodelled: true}}}, both: "unknown?scheduling"},
		{name: "terminating pods have no fate", nodes: "a, b", pods: []replicas{{name: "web", on: "a:terminating a"}}, both: "moves"},
		{name: "a dead node cannot be drained", nodes: "a down, b", pods: of(kube.StatefulSet), both: "stays"},
	})
}

func TestDumpWithoutManagedFields(t *testing.T) {
	on := func(nodes string) []replicas { return []replicas{{name: "web", on: nodes, unseen: true}} }
	runScenarios(t, []scenario{
		{name: "one pod", nodes: "a, b", pods: on("a"), both: "moves?node_name"},
		{name: "all on one node", nodes: "a, b", pods: on("a a"), both: "moves?node_name, moves?node_name"},
		{name: "a replica on another node", nodes: "a, b", pods: on("a b a"), both: "moves, moves"},
		{name: "a replica that waits", nodes: "a, b", pods: on("a -"), both: "moves"},
		{name: "it cannot move anyway", nodes: "a, b cordoned", pods: on("a"), both: "pending/taint"},
	})
}
