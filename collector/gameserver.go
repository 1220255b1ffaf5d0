package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

func gameServerMetrics(c *expo.Catalog) fill {
	set, server := c.Subject("kube_cluster", "namespace", "set"), c.Subject("kube_cluster", "namespace", "gameserver")
	var (
		states      = set.Gauge("gameservers_state", "Game servers by state. The operator's states show 0 while the set lives.", "state")
		opsStates   = set.Gauge("gameservers_ops_state", "Game servers by ops state. The operator's ops states show 0 while the set lives.", "ops_state")
		networks    = set.Gauge("gameservers_network_state", "Game servers by network state. Those without one are not counted.", "network_state")
		added       = set.Counter("gameservers_added_total", "Game servers added since the exporter started.")
		transitions = set.Counter("gameservers_transitions_total",
			"Times that a game server entered the state since the exporter started. A new server's first state counts too.", "state")
		replicas = set.Gauge("gameserverset_replicas",
			"Desired and actual replicas of the set. No series for a count that the set does not report.", "status")

		ready = set.Histogram("gameservers_ready_duration_seconds",
			"Time from a game server's creation until it is first Ready, for servers added since the exporter started.", kruise.StartupBounds())
		networkReady = set.Histogram("gameservers_network_ready_duration_seconds",
			"Time from a game server's creation until its network is first Ready, for the same servers.", kruise.StartupBounds())

		info    = server.Gauge("gameserver_info", "A game server. The node is its pod's, and empty without one.", "set", "node")
		state   = server.Gauge("gameserver_state", "1, with the game server's state and ops state.", "state", "ops_state")
		changed = server.Gauge("gameserver_state_change_timestamp_seconds",
			"When the exporter saw the server enter its state. No series if that was before the exporter started.")
		deletion = server.Gauge("gameserver_deletion_priority", "Deletion priority, from the status. No series if it is not an integer.")
		update   = server.Gauge("gameserver_update_priority", "Update priority, from the status. No series if it is not an integer.")
	)
	return eachKubernetes(func(w *expo.Writer, k *kube.Snapshot) {
		for i := range k.Kruise {
			s, r := &k.Kruise[i], &k.Kruise[i].Replicas
			o := set.Of(w, k.Name, s.Namespace, s.Name)
			o.Reading(replicas, r.Available, "available")
			o.Reading(replicas, r.Current, "current")
			o.Reading(replicas, r.Desired, "desired")
			o.Reading(replicas, r.Maintaining, "maintaining")
			o.Reading(replicas, r.PreDelete, "pre_delete")
			o.Reading(replicas, r.Ready, "ready")
			o.Reading(replicas, r.Updated, "updated")
			o.Reading(replicas, r.WaitToBeDeleted, "wait_to_be_deleted")
			writeTally(&o, states, s.States)
			writeTally(&o, opsStates, s.OpsStates)
			writeTally(&o, networks, s.NetworkStates)
			writeTally(&o, transitions, s.Transitions)
			if k.Known.GameServers {
				o.Set(added, s.Added)
				o.Histogram(ready, startupHistogram(&s.Ready))
				o.Histogram(networkReady, startupHistogram(&s.NetworkReady))
			}
			for j := range s.Servers {
				g := &s.Servers[j]
				o := server.Of(w, k.Name, g.Namespace, g.Name)
				o.Set(info, 1, g.Set, g.Node)
				o.Set(state, 1, g.State, g.OpsState)
				o.Reading(changed, maybe.Unix(g.StateChanged))
				o.Reading(deletion, g.DeletionPriority)
				o.Reading(update, g.UpdatePriority)
			}
		}
	})
}

func startupHistogram(s *kruise.Startups) expo.Histogram {
	return expo.Histogram{Count: s.Count, Sum: s.Seconds, Buckets: s.Buckets[:]}
}

func writeTally(o *expo.Object, m *expo.Metric, counts label.Tally) {
	for _, c := range counts {
		o.Set(m, c.Count, c.State)
	}
}

// maxOpsStates caps the ops states of one host, which adds up those of every set.
const maxOpsStates = 64

// opsStatesByHost returns nil unless the game servers and their nodes are known.
func opsStatesByHost(c *placement.Cluster, hosts []placement.Host) map[*placement.Host]*label.Tally {
	if !c.Source.Known.Pods || !c.Source.Known.GameServers {
		return nil
	}
	byHost, byNode := map[*placement.Host]*label.Tally{}, map[string]*label.Tally{}
	for i := range hosts {
		byHost[&hosts[i]] = new(label.NewTally(kruise.OpsStates()))
	}
	for i := range c.Nodes {
		byNode[c.Nodes[i].Name] = byHost[c.Nodes[i].Host]
	}
	for _, set := range c.Source.Kruise {
		for i := range set.Servers {
			if tally := byNode[set.Servers[i].Node]; tally != nil {
				tally.Add(set.Servers[i].OpsState, maxOpsStates)
			}
		}
	}
	return byHost
}

func gameCollectors() []collector {
	return []collector{
		{
			name: "gameserver", help: "OpenKruiseGame servers and sets", declare: gameServerMetrics,
			kubernetes: []string{kube.PartPods, kube.PartGameServers, kube.PartGameServerSets},
		},
		{name: "agones", help: "Agones servers, fleets and players", declare: agonesMetrics, kubernetes: []string{kube.PartAgonesServers, kube.PartAgonesFleets}},
	}
}
