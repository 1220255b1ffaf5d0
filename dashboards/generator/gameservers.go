package generator

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const games = kubernetes + `, namespace=~"$namespace"`

const (
	setKey    = "namespace, set"
	serverKey = "namespace, gameserver"
)

func gameServersBoard() Board {
	return Board{
		Name: "gameservers", title: "Game servers",
		variables: []*dashboard.QueryVariableBuilder{
			kubeClusterVariable(),
			several(variable("namespace", "Namespace", kubernetes.series("gameservers_state"))),
		},
		rows: []row{
			{"Does every set have the servers that it wants?", append(gameFigures(), setList(), serversNotReady())},
			{"Over time", gameGraphs()},
			{"Where they run", []panel{serversByHost()}},
		},
	}
}

func replicas(status string) string {
	return games.gauge(setKey, "gameserverset_replicas", fmt.Sprintf("status=%q", status))
}

func inState(state string) string {
	return games.gauge(setKey, "gameservers_state", fmt.Sprintf("state=%q", state))
}

func inOpsState(state string) string {
	return games.gauge(setKey, "gameservers_ops_state", fmt.Sprintf("ops_state=%q", state))
}

// shortfall takes a set without a status to have no ready server.
func shortfall() string {
	return fmt.Sprintf("clamp_min(%s - %s or %[1]s, 0)", replicas("desired"), replicas("ready"))
}

func crashes(window string) string {
	return games.increase(window, setKey, "gameservers_transitions_total", `state="Crash"`)
}

func gameFigures() []panel {
	return []panel{
		figure("Sets short", "Sets with fewer ready servers than they want.", faults(), sum(shortfall()+" > bool 0")),
		figure("Wanted", "Replicas that the sets ask for.", number(), sum(replicas("desired"))),
		figure("Ready", "Game servers in state Ready.", number(), sum(inState("Ready"))),
		figure("Allocated", "Game servers in ops state Allocated, which usually means that they have players.", number(), sum(inOpsState("Allocated"))),
		figure("Crashed", "Game servers in state Crash.", faults(), sum(inState("Crash"))),
		figure("Network not ready", "Game servers whose network is waiting or not ready.", faults(),
			sum(games.gauge("network_state, "+setKey, "gameservers_network_state", `network_state!="Ready"`))),
	}
}

func setList() panel {
	return list("Sets", "Replicas come from each set's status. Crashes are entries into state Crash in the time range.",
		[]string{"set", "namespace"},
		column{"Short by", faults(), shortfall()},
		column{"Wanted", number(), replicas("desired")},
		column{"Ready", number(), replicas("ready")},
		column{"Updated", number(), replicas("updated")},
		column{"Allocated", number(), inOpsState("Allocated")},
		column{"Maintaining", number(), inOpsState("Maintaining")},
		column{"Crashes", faults(), "round(" + crashes("$__range") + ")"},
	).sized(24, 7)
}

func serversNotReady() panel {
	return list("Servers that are not Ready", "Each such game server, with the node of its pod.",
		[]string{"gameserver", "state", "ops_state", "node", "set", "namespace"},
		labelsOf(fmt.Sprintf("%s * on (%s) group_left (set, node) %s",
			games.newest(serverKey, "state, ops_state", "gameserver_state", `state!="Ready"`), serverKey, games.newest(serverKey, "set, node", "gameserver_info"))),
	).sized(24, 7)
}

func gameGraphs() []panel {
	split := func(label, metric string) line {
		return line{"{{" + label + "}}", by("sum", label, games.gauge(label+", "+setKey, metric))}
	}
	return []panel{
		graph("Servers by state", "The state that the operator reports.", number(), split("state", "gameservers_state")),
		graph("Servers by ops state", "The state that operators and matchmakers set.", number(), split("ops_state", "gameservers_ops_state")),
		graph("Crashes", "Entries into state Crash in the 15 minutes before each point.", number(), line{"{{namespace}}/{{set}}", crashes("15m")}),
		graph("Servers added", "New game servers in the 15 minutes before each point.", number(),
			line{"{{namespace}}/{{set}}", games.increase("15m", setKey, "gameservers_added_total")}),
	}
}

func serversByHost() panel {
	const key = "ops_state, " + hostKey
	return list("Servers by host", "For all namespaces. Wait for Allocated to reach 0 before you take a host down.",
		[]string{"pve_host", "pve_cluster"},
		column{"Game servers", number(), by("sum", hostKey, kubernetes.gauge(key, "placement_gameservers"))},
		column{"Allocated", number(), kubernetes.gauge(hostKey, "placement_gameservers", `ops_state="Allocated"`)},
	)
}
