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

// Neutral returns the sets in the terms that every system shares.
func Neutral(sets []Set) []game.Set {
	system := System()
	neutral := make([]game.Set, len(sets))
	for i := range sets {
		set := &sets[i]
		servers := set.neutral
		if servers == nil {
			servers = neutralServers(set.Servers)
		}
		neutral[i] = game.Set{
			System: system, Namespace: set.Namespace, Name: set.Name,
			Desired: set.Replicas.Desired, ServersKnown: set.States != nil, Servers: servers,
		}
	}
	return neutral
}

// neutralServers goes by the ops state alone to say whether a server is occupied, since the operator counts no players.
func neutralServers(servers []Server) []game.Server {
	opsStates := OpsStates()
	neutral := make([]game.Server, len(servers))
	for i := range servers {
		s := &servers[i]
		neutral[i] = game.Server{
			Name: s.Name, Node: s.Node, State: s.State, Occupied: maybe.Is(s.OpsState == "Allocated"), Crashed: s.State == "Crash",
			// A game's own ops state may well mean idle.
			Free: s.State == "Ready" && (s.OpsState == "None" || !slices.Contains(opsStates, s.OpsState)),
		}
	}
	return neutral
}
