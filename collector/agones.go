package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func agonesMetrics(c *expo.Catalog) fill {
	fleet := c.Subject("kube_cluster", "namespace", "fleet")
	var (
		states   = fleet.Gauge("agones_gameservers", "Game servers by state. Agones' states show 0 while the fleet lives. The fleet is empty for servers of none.", "state")
		replicas = fleet.Gauge("agones_fleet_replicas",
			"Desired and actual replicas of the fleet. No series for a count that the fleet does not report.", "status")
		players = fleet.Gauge("agones_players", "Players on the fleet's Ready, Reserved and Allocated servers. No series if no server counts them.")
	)
	return eachKubernetes(func(w *expo.Writer, k *kube.Snapshot) {
		for i := range k.Agones {
			f := &k.Agones[i]
			o := fleet.Of(w, k.Name, f.Namespace, f.Name)
			writeTally(&o, states, f.States)
			o.Reading(replicas, f.Replicas.Allocated, "allocated")
			o.Reading(replicas, f.Replicas.Current, "current")
			o.Reading(replicas, f.Replicas.Desired, "desired")
			o.Reading(replicas, f.Replicas.Ready, "ready")
			o.Reading(replicas, f.Replicas.Reserved, "reserved")
			o.Reading(players, f.Census.Players)
		}
	})
}
