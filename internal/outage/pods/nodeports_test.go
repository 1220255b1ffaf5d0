package pods

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func TestPorts(t *testing.T) {
	on := func(nodes, ip, protocol string, port int32) replicas {
		return replicas{name: "on-" + nodes[:1], on: nodes, constraints: kube.Constraints{Ports: []kube.HostPort{{IP: ip, Protocol: protocol, Port: port}}}}
	}
	server := on("a b", "", "UDP", 7000)
	server.game = game.Agones
	runScenarios(t, []scenario{
		{name: "taken", nodes: "a, b", pods: []replicas{on("a b", "", "TCP", 80)}, both: "pending/ports"},
		{name: "free on one node", nodes: "a, b, c", pods: []replicas{on("a b", "", "TCP", 80)}, both: "moves"},
		{name: "another port", nodes: "a, b", pods: []replicas{on("a", "", "TCP", 80), on("b", "", "TCP", 81)}, both: "moves"},
		{name: "another protocol", nodes: "a, b", pods: []replicas{on("a", "", "TCP", 80), on("b", "", "UDP", 80)}, both: "moves"},
		{name: "another address", nodes: "a, b", pods: []replicas{on("a", "192.0.2.1", "TCP", 80), on("b", "192.0.2.2", "TCP", 80)}, both: "moves"},
		{name: "one address and all", nodes: "a, b", pods: []replicas{on("a", "192.0.2.1", "TCP", 80), on("b", "", "TCP", 80)}, both: "pending/ports"},
		{name: "two pods for one node", nodes: "a, b, c", going: "a b", pods: []replicas{on("a b", "", "TCP", 80)}, both: "may_move, may_move"},
		{name: "a game server may get another", nodes: "a, b", pods: []replicas{server}, drain: "may_move"},
	})
}
