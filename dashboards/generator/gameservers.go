package generator

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const games = kubernetes + `, namespace=~"$namespace"`

const (
	setKey    = "namespace, set"
	fleetKey  = "namespace, fleet"
	serverKey = "namespace, gameserver"

	noPlayerCount = "No server counts players"
)

func gameServersBoard() Board {
	return Board{
		Name: "gameservers", title: "Game servers", whyEmpty: "No game server is known",
		variables: []*dashboard.QueryVariableBuilder{
			kubeClusterVariable(),
			several(variable("namespace", "Namespace", `{__name__=~"pvestack_gameservers_state|pvestack_agones_gameservers", `+string(kubernetes)+"}")),
		},
		rows: []row{
			{"Can players get a server, and where are they?", append(playerFigures(), playersByHost())},
			{"Agones", allOrElse("No Agones fleet is known", append([]panel{fleetList()}, fleetGraphs()...)...)},
			{"OpenKruiseGame", allOrElse("No set is known", slices.Concat(
				gameFigures(), []panel{setList(), serverList()}, gameGraphs(), []panel{serversByHost()})...)},
		},
	}
}

// freeServers has a series for each set and each fleet, as PvestackNoFreeGameServer judges them.
func freeServers() string {
	free := games.gauge(serverKey, "gameserver_state", `state="Ready"`, `ops_state!~"Allocated|Kill|Maintaining|WaitToBeDeleted"`)
	inSets := by("count", setKey, fmt.Sprintf("%s and on (%s) %s", games.gauge("set, "+serverKey, "gameserver_info", `set!=""`), serverKey, free))
	return fmt.Sprintf("(%s or 0 * %s or %s)", inSets, games.gauge(setKey, "gameservers_state", `set!=""`),
		games.gauge(fleetKey, "agones_gameservers", `fleet!=""`, `state="Ready"`))
}

func playerFigures() []panel {
	scaledToZero := fmt.Sprintf("(%s == 0 or %s == 0)", replicas("desired"), fleetReplicas("desired"))
	return []panel{
		figure("No free server", "Sets and fleets that can take no player, and are not scaled to 0.", faults(),
			zeros(fmt.Sprintf("(%s unless %s)", freeServers(), scaledToZero))).sized(8, 3),
		figure("Free servers", "Servers of sets and fleets that can be given to players.", number(), sum(freeServers())).sized(8, 3),
		figure("Players", "On Agones servers that count them. OpenKruiseGame has no count.", number(),
			sum(games.gauge(fleetKey, "agones_players"))).sized(8, 3).orElse(noPlayerCount),
	}
}

func playersByHost() panel {
	const key = "system, " + hostKey
	return list("Players by host", "For all namespaces. Wait for Occupied to reach 0 before you take a host down.",
		[]string{"pve_host", "system", "pve_cluster"},
		column{"Occupied", number(), kubernetes.gauge(key, "placement_occupied_gameservers")},
		column{"Players", number(), kubernetes.gauge(key, "placement_players")},
	).orElse("No game server is matched to a host")
}

func fleetReplicas(status string) string {
	return games.gauge(fleetKey, "agones_fleet_replicas", fmt.Sprintf("status=%q", status))
}

func fleetList() panel {
	servers := func(states string) string {
		return by("sum", fleetKey, games.gauge("state, "+fleetKey, "agones_gameservers", fmt.Sprintf("state=~%q", states)))
	}
	return list("Fleets", "Failed servers are in state Error or Unhealthy. A row with no fleet holds the servers of none.",
		[]string{"fleet", "namespace"},
		column{"Wanted", number(), fleetReplicas("desired")},
		column{"Ready", number(), servers("Ready")},
		column{"Reserved", number(), servers("Reserved")},
		column{"Allocated", number(), servers("Allocated")},
		column{"Failed", faults(), servers("Error|Unhealthy")},
		column{"Players", number(), games.gauge(fleetKey, "agones_players")},
	).sized(24, 7)
}

func fleetGraphs() []panel {
	return []panel{
		graph("Agones servers by state", "Only a Ready server can be allocated to a new session.", number(),
			line{"{{state}}", by("sum", "state", games.gauge("state, "+fleetKey, "agones_gameservers"))}),
		graph("Players by fleet", "From the counter or list that the exporter's players key names, for the ten fullest fleets.", number(),
			line{"{{namespace}}/{{fleet}}", topTen(games.gauge(fleetKey, "agones_players"))}).orElse(noPlayerCount),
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

func serverList() panel {
	return list("Servers", "Each game server, with the node of its pod. A set deletes and updates those of the highest priority first. "+
		"In state since is empty if the exporter did not see the change.",
		[]string{"state", "gameserver", "ops_state", "node", "set", "namespace"},
		labelsOf(games.newest(serverKey, "state, ops_state", "gameserver_state")),
		labelsOf(games.newest(serverKey, "set, node", "gameserver_info")),
		since("In state since", games.gauge(serverKey, "gameserver_state_change_timestamp_seconds")),
		column{"Deletion priority", number(), games.gauge(serverKey, "gameserver_deletion_priority")},
		column{"Update priority", number(), games.gauge(serverKey, "gameserver_update_priority")},
	).sized(24, 10)
}

func gameGraphs() []panel {
	split := func(label, metric string) line {
		return line{"{{" + label + "}}", by("sum", label, games.gauge(label+", "+setKey, metric))}
	}
	return []panel{
		graph("Servers by state", "The state that the operator reports.", number(), split("state", "gameservers_state")),
		graph("Servers by ops state", "The state that operators and matchmakers set.", number(), split("ops_state", "gameservers_ops_state")),
		graph("Crashes", "Entries into state Crash in the 15 minutes before each point, for the ten sets with most.", number(),
			line{"{{namespace}}/{{set}}", topTen(crashes("15m"))}),
		graph("Servers added", "New game servers in the 15 minutes before each point, for the ten sets with most.", number(),
			line{"{{namespace}}/{{set}}", topTen(games.increase("15m", setKey, "gameservers_added_total"))}),
		startTimes("Time to Ready", "it was first Ready", "gameservers_ready_duration_seconds"),
		startTimes("Time to a ready network", "its network was first ready", "gameservers_network_ready_duration_seconds"),
	}
}

func startTimes(title, until, histogram string) panel {
	started := games.increase("1h", "le, "+setKey, histogram+"_bucket")
	return graph(title, "Time from a server's creation until "+until+": the 90th percentile over the hour before each point, "+
		"for the ten slowest sets.", duration(),
		line{"{{namespace}}/{{set}}", topTen("histogram_quantile(0.9, " + started + ") >= 0")}).orElse("No server was seen to start")
}

func serversByHost() panel {
	const key = "ops_state, " + hostKey
	return list("Servers by host", "For all namespaces.",
		[]string{"pve_host", "pve_cluster"},
		column{"Game servers", number(), by("sum", hostKey, kubernetes.gauge(key, "placement_gameservers"))},
		column{"Allocated", number(), kubernetes.gauge(hostKey, "placement_gameservers", `ops_state="Allocated"`)},
	).orElse("No game server is matched to a host")
}
