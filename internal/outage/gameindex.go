package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// Games are the servers of one system on some nodes.
type Games struct {
	System kube.GameSystem
	game.Census
	Present       bool // the nodes have a server or a pod of the system
	Unknown       int  // those that may or may not be occupied
	CountsPlayers bool // some server of the system does, on whatever node
}

// gameIndex holds the game servers of one cluster by node.
type gameIndex struct {
	systems       []kube.GameSystem
	byNode        map[string][]gameServer
	countsPlayers map[game.ID]bool
}

type gameServer struct {
	set *game.Set
	*game.Server
}

func (s gameServer) runsIn(pod *kube.Pod) bool {
	return s.Name == pod.Name && s.set.Namespace == pod.Namespace && s.set.System.ID == pod.Game
}

func newGameIndex(source *kube.Snapshot) gameIndex {
	index := gameIndex{systems: source.GameSystems(), byNode: make(map[string][]gameServer, len(source.Nodes)), countsPlayers: map[game.ID]bool{}}
	for i := range source.Games {
		set := &source.Games[i]
		for j := range set.Servers {
			server := &set.Servers[j]
			index.byNode[server.Node] = append(index.byNode[server.Node], gameServer{set, server})
			if server.Players.Known() {
				index.countsPlayers[set.System.ID] = true
			}
		}
	}
	return index
}

// on returns an entry for each system. The nodes' pods must be known.
func (index gameIndex) on(nodes []*placement.Node) []Games {
	all := make([]Games, len(index.systems))
	for i, system := range index.systems {
		games := Games{System: system, CountsPlayers: index.countsPlayers[system.ID]}
		for _, n := range nodes {
			servers := index.byNode[n.Name]
			for _, server := range servers {
				if server.set.System.ID != system.ID {
					continue
				}
				games.Present = true
				games.Count(server.Server)
				if server.Occupied == maybe.Unknown {
					games.Unknown++
				}
			}
			for _, pod := range n.Allocation.GamePods {
				if pod.Game != system.ID {
					continue
				}
				games.Present = true
				// Players can stay through a grace period, but not once the server's object has gone.
				if (!pod.Terminating || !system.Known) && !slices.ContainsFunc(servers, func(s gameServer) bool { return s.runsIn(pod) }) {
					games.Unknown++
				}
			}
		}
		all[i] = games
	}
	return all
}

// isGameBudget reports whether a system installed the budget to keep its pods from
// being evicted. It covers idle servers too, so it says nothing of harm: the servers'
// states do, and the system's own steps empty a node.
func (k *KubeOutcome) isGameBudget(b *kube.Budget) bool {
	return slices.ContainsFunc(k.Cluster.Source.GameSystems(), func(s kube.GameSystem) bool { return s.Budget == b.Name })
}
