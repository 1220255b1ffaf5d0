package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// gameAssessor says whether players would be dropped.
func gameAssessor() assessor {
	needs := []need{needPods()}
	for _, part := range kube.GameParts() {
		// Each server has a pod, so nodes without such pods have no players.
		present := func(k *KubeOutcome) bool {
			return slices.ContainsFunc(k.Games, func(g Games) bool { return g.System.Part == part && g.Present })
		}
		needs = append(needs, need{part: part, gap: GapGameServers, inKubernetes: present})
	}
	return assessor{needs: needs, kubernetes: assessGames}
}

func assessGames(a *assessment, k *KubeOutcome) {
	for _, games := range k.Games {
		switch {
		case games.Occupied > 0 && a.Mode == Maintenance:
			a.add(PlayersAwaited{Kube: k, Games: games})
		case games.Occupied > 0:
			a.add(PlayersDropped{Kube: k, Games: games})
		}
		// A round waits for players by asking the cluster itself.
		if games.Unknown > 0 && games.System.Known && a.Mode == Loss {
			a.add(GameServersUnknown{Kube: k, Games: games})
		}
	}
}

// PlayersDropped says that occupied game servers of one system would stop.
type PlayersDropped struct {
	harm
	Kube  *KubeOutcome
	Games Games
}

// Key implements Cause.
func (c PlayersDropped) Key() Key { return Key{"loss_gameservers", c.Kube.Subject()} }

// PlayersAwaited says that a round waits for the occupied game servers of one system.
type PlayersAwaited struct {
	note
	Kube  *KubeOutcome
	Games Games
}

// Key implements Cause.
func (c PlayersAwaited) Key() Key { return Key{"plan_players", c.Kube.Subject()} }

// GameServersUnknown says that it is not known whether some servers of a system that is read are occupied.
type GameServersUnknown struct {
	gap
	Kube  *KubeOutcome
	Games Games
}

// Key implements Cause.
func (c GameServersUnknown) Key() Key { return gapKey(LossUnknown, c.Kube.Subject(), GapGameServers) }
