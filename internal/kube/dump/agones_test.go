package dump_test

import (
	"fmt"
	"strings"
	"testing"
)

func agonesServer(name, fleet, status string) string {
	return fmt.Sprintf(`{"apiVersion": "agones.dev/v1", "kind": "GameServer", "status": {%s},
		"metadata": {"name": %q, "labels": {"agones.dev/fleet": %q}}}`, status, name, fleet)
}

func TestFleetsThroughTheirLife(t *testing.T) {
	const (
		fleet     = `{"apiVersion": "agones.dev/v1", "kind": "Fleet", "metadata": {"name": "duel"}, "spec": {}, "status": {"replicas": 2, "reservedReplicas": 0}}`
		noServers = `{"apiVersion": "agones.dev/v1", "items": [], "kind": "GameServerList"}`
		allocated = `"state": "Allocated", `
	)
	var laterStates strings.Builder
	for i := range 50 {
		laterStates.WriteString(agonesServer(fmt.Sprint("s", i), "duel", fmt.Sprintf(`"state": "Later%02d"`, i)))
	}
	e, write := editableDump(t, nodeJSON)
	for i, step := range []struct{ dump, want string }{
		{"", `
			source_part_skipped{part="agones_fleets",reason="unsupported"} 1
			agones_* absent`},
		{fleet, `
			agones_fleet_replicas{status="desired"} 0
			agones_fleet_replicas{status="current"} 2
			agones_fleet_replicas{status="reserved"} 0
			agones_fleet_replicas{status="ready"} absent
			agones_gameservers absent`},
		{fleet + noServers, `
			agones_gameservers{state="Ready"} 0
			agones_players absent`},
		{fleet + agonesServer("a", "duel", allocated+`"counters": {"rooms": {"count": 3}}, "players": null, "lists": null`) + agonesServer("b", "", ""), `
			agones_gameservers{fleet="duel",state="Allocated"} 1
			agones_gameservers{fleet="",state="Unknown"} 1
			agones_players absent
			gameserver* absent`},
		{
			agonesServer("a", "duel", allocated+`"counters": {"players": {"count": 1}}, "players": {"count": 0}`) +
				agonesServer("b", "duel", allocated+`"lists": {"players": {"values": ["id-1", "id-2"]}}, "counters": {"players": {}}`) +
				agonesServer("c", "duel", allocated+`"players": {"count": 4, "ids": ["id-3"]}`) +
				agonesServer("d", "duel", allocated+`"counters": {"players": {"count": -9}}`) +
				agonesServer("e", "duel", `"state": "Shutdown", "players": {"count": 8}`) +
				agonesServer("f", "duel", allocated+`"lists": {"players": {"values": "id-4"}}`), `
			agones_players 7
			agones_fleet_replicas absent
			source_errors_total{part="agones_gameservers",reason="skipped"} 1`,
		},
		{laterStates.String(), `
			agones_gameservers{state="Later03"} 1
			agones_gameservers{state="other"} 46`},
		{noServers, "agones_* absent\n source_up{part=\"agones_gameservers\"} 1"},
	} {
		write(nodeJSON + step.dump)
		if err := e.Scrape(t).Check(step.want); err != nil {
			t.Errorf("step %d: %v", i, err)
		}
	}
	if strings.Contains(e.Log(), "id-") {
		t.Errorf("a player's ID is in the log:\n%s", e.Log())
	}
}
