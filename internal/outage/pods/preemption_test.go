package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestPreemption(t *testing.T) {
	at := func(priority int32, name, on, asks string) replicas {
		return replicas{name: name, on: on, asks: asks, constraints: kube.Constraints{Priority: priority}}
	}
	patient := at(9, "high", "a", "cpu=3")
	patient.constraints.NeverPreempts = true
	apart := at(9, "high", "a", "cpu=3")
	apart.constraints.AntiAffinity = avoiding(zoneKey, "app=high").AntiAffinity
	runScenarios(t, []scenario{
		{name: "lower pods are in the way", nodes: "a, b", pods: []replicas{at(9, "high", "a", "cpu=3"), at(0, "low", "b", "cpu=3")}, both: "may_move?room"},
		{name: "equal ones are", nodes: "a, b", pods: []replicas{at(9, "high", "a", "cpu=3"), at(9, "peer", "b", "cpu=3"), at(0, "low", "b", "")}, both: "pending/resources(cpu)"},
		{name: "it never preempts", nodes: "a, b", pods: []replicas{patient, at(0, "low", "b", "cpu=3")}, both: "pending/resources(cpu)"},
		{name: "larger than the node", nodes: "a cpu=9, b", pods: []replicas{at(9, "high", "a", "cpu=5"), at(0, "low", "a b", "cpu=1")}, both: "pending/resources(cpu), moves"},
		{name: "room for all", nodes: "a, b", pods: []replicas{at(9, "high", "a", "cpu=1"), at(0, "low", "a b", "cpu=1")}, both: "moves, moves"},
		{name: "a small pod may be the victim", nodes: "a, b", pods: []replicas{at(9, "high", "a", "cpu=3"), at(0, "low", "a b b", "cpu=1")}, both: "may_move?room, may_move?room"},
		{
			name: "a small pod has room wherever the victims go", nodes: "a, b, c", both: "may_move?room, moves",
			pods: []replicas{at(9, "high", "a", "cpu=3"), at(0, "low", "b c", "cpu=2"), at(0, "small", "a", "memory=1")},
		},
		{
			name: "unless they take what it needs", nodes: "a, b cpu=3 memory=2, c cpu=2 memory=1", both: "may_move?room, may_move?room",
			pods: []replicas{at(9, "high", "a", "cpu=3 memory=2"), at(0, "low", "b", "cpu=2 memory=1"), at(0, "small", "a", "memory=1")},
		},
		{name: "a waiting pod may preempt", nodes: "a, b", pods: []replicas{at(9, "high", "-", "cpu=4"), at(0, "low", "a b", "cpu=1")}, both: "may_move?room"},
		{
			// Until the old pod is gone, only c will do.
			name: "it preempts rather than wait", nodes: "a zone=1, b zone=1 cpu=5, c zone=2", drain: "moves, may_move?room",
			pods: []replicas{apart, at(0, "large", "c", "cpu=4"), at(0, "low", "a", "cpu=2")},
		},
	})
}
