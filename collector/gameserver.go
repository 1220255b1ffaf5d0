package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func gameServerMetrics(c *catalog) fill {
	set, server := c.subject("kube_cluster", "namespace", "set"), c.subject("kube_cluster", "namespace", "gameserver")
	var (
		states      = set.gauge("gameservers_state", "Game servers by state. The operator's states show 0 while the set lives.", "state")
		opsStates   = set.gauge("gameservers_ops_state", "Game servers by ops state. The operator's ops states show 0 while the set lives.", "ops_state")
		networks    = set.gauge("gameservers_network_state", "Game servers by network state. Those without one are not counted.", "network_state")
		added       = set.counter("gameservers_added_total", "Game servers added since the exporter's first list.")
		transitions = set.counter("gameservers_transitions_total", "Entries into a state since the exporter's first list, a new server's first state included.", "state")
		replicas    = set.gauge("gameserverset_replicas", "Replicas that the set wants and has. No series for a count that its status lacks.", "status")

		info     = server.gauge("gameserver_info", "A game server. The node is its pod's, and empty without one.", "set", "node")
		state    = server.gauge("gameserver_state", "1, with the game server's state and ops state.", "state", "ops_state")
		changed  = server.gauge("gameserver_state_change_timestamp_seconds", "When the exporter saw the server enter its state. No series if that was before its first list.")
		deletion = server.gauge("gameserver_deletion_priority", "Deletion priority, from the status. No series if it is not an integer.")
		update   = server.gauge("gameserver_update_priority", "Update priority, from the status. No series if it is not an integer.")
	)
	return eachKubernetes(func(w *writer, k *kube.Snapshot) {
		for i := range k.Kruise {
			s, r := &k.Kruise[i], &k.Kruise[i].Replicas
			o := set.of(w, k.Name, s.Namespace, s.Name)
			o.reading(replicas, r.Available, "available")
			o.reading(replicas, r.Current, "current")
			o.reading(replicas, r.Desired, "desired")
			o.reading(replicas, r.Maintaining, "maintaining")
			o.reading(replicas, r.PreDelete, "pre_delete")
			o.reading(replicas, r.Ready, "ready")
			o.reading(replicas, r.Updated, "updated")
			o.reading(replicas, r.WaitToBeDeleted, "wait_to_be_deleted")
			o.tally(states, s.States)
			o.tally(opsStates, s.OpsStates)
			o.tally(networks, s.NetworkStates)
			o.tally(transitions, s.Transitions)
			o.reading(added, maybe.Of(s.Added).If(k.Known.GameServers))
			for j := range s.Servers {
				g := &s.Servers[j]
				o := server.of(w, k.Name, g.Namespace, g.Name)
				o.set(info, 1, g.Set, g.Node)
				o.set(state, 1, g.State, g.OpsState)
				o.reading(changed, maybe.Unix(g.StateChanged))
				o.reading(deletion, g.DeletionPriority)
				o.reading(update, g.UpdatePriority)
			}
		}
	})
}

func (o *object) tally(m *metric, counts label.Tally) {
	for _, c := range counts {
		o.set(m, c.Count, c.State)
	}
}
