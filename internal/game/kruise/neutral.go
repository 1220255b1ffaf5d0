package kruise

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

const resource = "gameservers.game.kruise.io"

// System describes OpenKruiseGame.
func System() *game.System {
	return &game.System{
		ID: game.Kruise, Name: "kruise", Title: "OpenKruiseGame", Collector: "gameserver", SetKind: SetKind, Resource: resource,
		OccupiedState: "ops state Allocated", FreeState: "state Ready with ops state None", CrashedState: "state Crash",
		Empty: empty,
	}
}

// Neutral returns the sets in the terms that every system shares. The operator
// counts no players, so the ops state alone says whether a server is occupied.
func Neutral(sets []Set) []game.Set {
	system, opsStates := System(), OpsStates()
	neutral := make([]game.Set, len(sets))
	for i := range sets {
		set := &sets[i]
		servers := make([]game.Server, len(set.Servers))
		for j := range servers {
			s := &set.Servers[j]
			servers[j] = game.Server{
				Name: s.Name, Node: s.Node, State: s.State, Occupied: maybe.Is(s.OpsState == "Allocated"), Crashed: s.State == "Crash",
				// A game's own ops state may well mean idle.
				Free: s.State == "Ready" && (s.OpsState == "None" || !slices.Contains(opsStates, s.OpsState)),
			}
		}
		neutral[i] = game.Set{
			System: system, Namespace: set.Namespace, Name: set.Name,
			Desired: set.Replicas.Desired, ServersKnown: set.States != nil, Servers: servers,
		}
	}
	return neutral
}
