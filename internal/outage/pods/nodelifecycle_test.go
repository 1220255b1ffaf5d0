package pods

import "testing"

func TestManyDeadNodes(t *testing.T) {
	web := []replicas{{name: "web", on: "a"}}
	const one, two = " topology.kubernetes.io/zone=1", " topology.kubernetes.io/zone=2"
	runScenarios(t, []scenario{
		{name: "two of three", nodes: "a, b, c", going: "a b", pods: web, both: "moves"},
		{name: "three of six", nodes: "a, b, c, d, e, f", going: "a b c", pods: web, both: "moves"},
		{name: "three of five", nodes: "a, b, c, d, e", going: "a b c", pods: web, loss: "may_move", drain: "moves"},
		{name: "with those that were dead", nodes: "a, b down, c down, d", pods: web, loss: "may_move", drain: "moves"},
		{name: "a whole zone", nodes: "a" + one + ", b" + one + ", c" + one + ", d" + two, going: "a b c", pods: web, both: "moves"},
		{name: "every node", nodes: "a, b", going: "a b", pods: web, loss: "stays", drain: "pending/taint"},
	})
}
