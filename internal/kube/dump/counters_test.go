package dump_test

import (
	"fmt"
	"testing"
)

func event(name, reason, occurrences string) string {
	return fmt.Sprintf(`{"kind": "Event", "metadata": {"name": %[1]q, "uid": %[1]q}, "involvedObject": {"kind": "Node", "name": "n1", "uid": "n1"},
		"type": "Warning", "reason": %q %s}`, name, reason, occurrences)
}

func TestEventsCountIncreasesSinceTheFirstList(t *testing.T) {
	const rebooted, none = `node_events_total{node="n1",reason="Rebooted",severity="Warning"} `, `{"kind": "EventList", "items": []}`
	e, write := editableDump(t, nodeJSON+event("a", "Rebooted", `, "count": 5`))
	e.Scrape(t).Want(t, rebooted+"0")
	for _, step := range []struct{ dump, want string }{
		{nodeJSON + event("a", "Rebooted", `, "count": 7`), "2"},
		{nodeJSON + event("a", "Rebooted", `, "count": 1`), "2"},
		{nodeJSON + event("a", "Rebooted", `, "count": 7, "series": {"count": 8}`) + event("b", "Rebooted", ""), "4"},
		{nodeJSON + none, "4"}, // expiry is no decrease
		{`{"kind": "NodeList", "items": []}` + none, "absent"},
		{nodeJSON + none, "0"},
	} {
		write(step.dump)
		e.Scrape(t).Want(t, rebooted+step.want)
	}

	flood := nodeJSON
	for i := range 100 {
		flood += event(fmt.Sprint(i), fmt.Sprint("Reason", i), "")
	}
	write(flood)
	// Four of the 32 reasons are the expected ones.
	e.Scrape(t).Want(t, `node_events_total{reason="other"} 72`)
}

func gameServer(name, uid, opsState, status string) string {
	return fmt.Sprintf(`{"apiVersion": "game.kruise.io/v1alpha1", "kind": "GameServer", "spec": {"opsState": %q}, "status": {%s},
		"metadata": {"name": %q, "uid": %q, "labels": {"game.kruise.io/owner-gss": "mc"}}}`, opsState, status, name, uid)
}

func gameSet(status string) string {
	return `{"apiVersion": "game.kruise.io/v1alpha1", "kind": "GameServerSet", "metadata": {"name": "mc"}, "spec": {"replicas": 2}, "status": {` + status + `}}`
}

// The steps include the faults of the operator's own metrics.
func TestGameServersThroughTheirLife(t *testing.T) {
	const (
		ready, crash = `"currentState": "Ready"`, `"currentState": "Crash"`
		noServers    = `{"apiVersion": "game.kruise.io/v1alpha1", "kind": "GameServerList", "items": []}`
	)
	first := gameServer("p1", "1", "", ready+`, "deletionPriority": "7"`) + gameSet(`"maintainingReplicas": 1`) + podJSON
	e, write := editableDump(t, first)
	for _, step := range []struct{ dump, want string }{
		{first, `
			gameservers_added_total 0
			gameservers_transitions_total{state="Ready"} 0
			gameservers_ops_state{ops_state="None"} 1
			gameserver_info{gameserver="p1",set="mc",node="n1"} 1
			gameserver_deletion_priority 7
			gameserver_state_change_timestamp_seconds absent
			gameserverset_replicas{status="maintaining"} 1`},
		{gameServer("p1", "1", "", crash) + gameSet(""), `
			gameservers_added_total 0
			gameservers_transitions_total{state="Crash"} 1
			gameservers_state{state="Ready"} 0
			gameserver_info{node=""} 1
			gameserver_deletion_priority 0
			gameserver_state_change_timestamp_seconds present
			gameserverset_replicas{status="desired"} 2
			gameserverset_replicas{status="maintaining"} absent`},
		{gameServer("p1", "2", "", crash), `
			gameservers_added_total 1
			gameservers_transitions_total{state="Crash"} 2
			gameserverset_replicas absent`},
		{noServers + gameSet(""), "gameserver_* absent\n gameservers_state{state=\"Crash\"} 0"},
		{noServers, "gameserver* absent"},
		{gameServer("p1", "3", "", ""), "gameservers_added_total 1\n gameservers_transitions_total{state=\"Crash\"} 0\n gameservers_state{state=\"Unknown\"} 1"},
	} {
		write(step.dump)
		e.Scrape(t).Want(t, step.want)
	}
}

func TestCustomOpsStatesAreCapped(t *testing.T) {
	dump := ""
	for i := range 50 {
		dump += gameServer(fmt.Sprintf("s%02d", i), "", fmt.Sprint("match-", i), "")
	}
	scrape := startDump(t, map[string]string{"a.json": dump + gameServer("z", "", "Allocated", "")}).Scrape(t)
	scrape.Want(t, `
		gameservers_ops_state{ops_state="match-15"} 1
		gameservers_ops_state{ops_state="other"} 34
		gameservers_ops_state{ops_state="Allocated"} 1`)
}
