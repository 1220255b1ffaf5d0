package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Games are the occupied game servers of one system.
type Games struct {
	System   *game.System
	Occupied int
}

func addGames(all []Games, more Games) []Games {
	i := slices.IndexFunc(all, func(g Games) bool { return g.System.Name == more.System.Name })
	if i < 0 {
		return append(all, more)
	}
	all[i].Occupied += more.Occupied
	return all
}

// occupiedServers counts them by node.
func occupiedServers(sets []game.Set) map[string][]Games {
	byNode := map[string][]Games{}
	for _, set := range sets {
		for _, server := range set.Servers {
			if server.Occupied == maybe.Yes {
				byNode[server.Node] = addGames(byNode[server.Node], Games{System: set.System, Occupied: 1})
			}
		}
	}
	return byNode
}

func (c *cluster) stopGames(o *Outcome, k *KubeOutcome) {
	var lost []Games
	for _, n := range k.Nodes {
		for _, games := range c.games[n.Name] {
			lost = addGames(lost, games)
		}
	}
	for i := range lost {
		o.add(Cause{Kind: PlayersDropped, Kube: k, Games: &lost[i]})
	}
	if c.Source.Known.GameServers || c.Source.Parts.Down(kube.PartGameServers) {
		return
	}
	for pod := range k.pods {
		if pod.GameServer && !pod.Terminating {
			o.add(Cause{Kind: GameServersUnknown, Kube: k})
			return
		}
	}
}
