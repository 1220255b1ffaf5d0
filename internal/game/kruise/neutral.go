package kruise

import (
	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Neutral returns the sets in the terms that every system shares. The operator
// counts no players, so the ops state alone says whether a server is occupied.
func Neutral(sets []Set) []game.Set {
	system := &game.System{
		Name: "kruise", SetKind: SetKind, Resource: "gameservers.game.kruise.io",
		OccupiedState: "ops state Allocated", CrashedState: "state Crash",
	}
	neutral := make([]game.Set, len(sets))
	for i := range sets {
		servers := make([]game.Server, len(sets[i].Servers))
		for j := range servers {
			s := &sets[i].Servers[j]
			servers[j] = game.Server{Node: s.Node, State: s.State, Occupied: maybe.Is(s.OpsState == "Allocated"), Crashed: s.State == "Crash"}
		}
		neutral[i] = game.Set{System: system, Namespace: sets[i].Namespace, Name: sets[i].Name, Servers: servers}
	}
	return neutral
}
