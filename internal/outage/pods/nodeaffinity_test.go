package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func nodesWith(labels ...string) (terms []kube.NodeTerm) {
	for _, text := range labels {
		terms = append(terms, kube.NodeTerm{Labels: *selecting(text)})
	}
	return terms
}

func TestNodeAffinity(t *testing.T) {
	web := func(selector string, terms ...kube.NodeTerm) []replicas {
		return []replicas{{name: "web", on: "a", asks: "cpu=2", constraints: kube.Constraints{NodeSelector: *selecting(selector), NodeAffinity: terms}}}
	}
	named := func(name string) kube.NodeTerm {
		return kube.NodeTerm{Names: []kube.Requirement{{Key: "metadata.name", Operator: kube.In, Values: []string{name}}}}
	}
	const nodes, none = "a disk=ssd zone=1, b disk=ssd zone=2, c disk=hdd zone=1", "pending/node_affinity"
	runScenarios(t, []scenario{
		{name: "selector", nodes: nodes, pods: web("disk=ssd"), both: "moves"},
		{name: "selector of two labels", nodes: nodes, pods: web("disk=ssd zone=1"), both: none},
		{name: "selector and affinity", nodes: nodes, pods: web("disk=ssd", nodesWith("zone=1")...), both: none},
		{name: "all parts of a term", nodes: nodes, pods: web("", nodesWith("disk=ssd zone=1")...), both: none},
		{name: "any term", nodes: nodes, pods: web("", nodesWith("zone=3", "zone=2")...), both: "moves"},
		{name: "an empty term", nodes: nodes, pods: web("", kube.NodeTerm{}), both: none},
		{name: "its own name", nodes: nodes, pods: web("", named("a")), both: none},
		{name: "another name", nodes: nodes, pods: web("", named("b")), both: "moves"},
		{name: "its other node is tainted", nodes: "a disk=ssd, b disk=ssd cordoned, c", pods: web("disk=ssd"), both: "pending/taint"},
		{name: "its other node is full", nodes: "a disk=ssd, b disk=ssd cpu=1, c", pods: web("disk=ssd"), both: "pending/resources(cpu)"},
	})
}
