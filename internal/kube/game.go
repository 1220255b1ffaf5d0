package kube

import (
	"slices"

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

// GameSystemsInUse returns those that have a pod on some node, whether or not their servers are read.
func (s *Snapshot) GameSystemsInUse() []GameSystem {
	used := map[game.ID]bool{}
	for i := range s.Nodes {
		if s.Nodes[i].Allocation == nil {
			continue
		}
		for _, pod := range s.Nodes[i].Allocation.Pods {
			if pod.Game != game.None {
				used[pod.Game] = true
			}
		}
	}
	return slices.DeleteFunc(s.GameSystems(), func(system GameSystem) bool { return !used[system.ID] })
}
