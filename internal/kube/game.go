package kube

import (
	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/game/agones"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
)

// GameParts returns the parts that say which game servers are occupied. An outcome rests on them.
func GameParts() []string { return []string{PartGameServers, PartAgonesServers} }

// GameSetParts returns the parts that hold the sets of game servers.
func GameSetParts() []string { return []string{PartGameServerSets, PartAgonesFleets} }

// GameSystem is a system of game servers, as one source sees it.
type GameSystem struct {
	*game.System
	Part  string // that of its servers
	Known bool   // its servers are
}

// GameSystems returns every system, installed or not.
func (s *Snapshot) GameSystems() []GameSystem {
	return []GameSystem{
		{kruise.System(), PartGameServers, s.Known.GameServers},
		{agones.System(s.PlayersKey), PartAgonesServers, s.Known.AgonesServers},
	}
}
