package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// placementGameMetrics returns what writes the game servers on a host, for the host's share of a cluster.
func placementGameMetrics(share *expo.Subject) func(*expo.Object, []outage.Games) {
	var (
		occupied = share.Gauge("placement_occupied_gameservers", "Game servers on the host's nodes that are in use. No series unless the use of each is known.", "system")
		players  = share.Gauge("placement_players",
			"Players on the host's game servers. No series if no server of the system counts them, or an occupied one there does not.", "system")
	)
	return func(o *expo.Object, all []outage.Games) {
		for _, games := range all {
			if !games.System.Known || games.Unknown > 0 {
				continue
			}
			o.Set(occupied, float64(games.Occupied), games.System.Name)
			o.Reading(players, maybe.Of(games.Players.Value()).If(games.CountsPlayers && games.Uncounted == 0), games.System.Name)
		}
	}
}
