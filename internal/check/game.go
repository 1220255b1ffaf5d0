package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func gameChecks() []Check {
	return []Check{
		{
			ID: "gameservers_crashed", Severity: Warning, Doc: "a set or fleet has a server that has crashed",
			Reads: kube.GameParts(), Run: eachGameSet(gameServersCrashed),
		},
		{
			ID: "gameservers_none_free", Severity: Warning, Doc: "no server of a set or fleet can take a player, and it is not scaled to 0",
			Reads: slices.Concat(kube.GameParts(), kube.GameSetParts()), Run: eachGameSet(noFreeGameServer),
		},
		{ID: "loss_gameservers", Causes: []outage.Kind{outage.PlayersDropped}, CauseDoc: "occupied game servers run there", Explain: playersDropped},
	}
}

// gameSet is a set that a check looks at.
type gameSet struct {
	*game.Set
	subject Subject
	name    string // to start a sentence
}

func eachGameSet(look func(*run, gameSet)) func(*run) {
	return eachKubernetes(func(r *run, source *kube.Snapshot) {
		for i := range source.Games {
			set := &source.Games[i]
			if !r.Enabled(set.System.Collector) {
				continue
			}
			subject, name := Subject{KubeCluster: source.Name, Namespace: set.Namespace}, "Namespace "+set.Namespace
			if set.Name != "" {
				subject.WorkloadKind, subject.Workload, name = set.System.SetKind, set.Name, set.System.SetKind+" "+set.Namespace+"/"+set.Name
			}
			look(r, gameSet{set, subject, r.of(source, name)})
		}
	})
}

func (s gameSet) listCommand() string {
	return "kubectl get " + s.System.Resource + " -n " + words.Shell(s.Namespace)
}

func gameServersCrashed(r *run, set gameSet) {
	crashed := 0
	for i := range set.Servers {
		if set.Servers[i].Crashed {
			crashed++
		}
	}
	if crashed > 0 {
		r.add(set.subject, fmt.Sprintf("%s has %s.", set.name, words.Plural(crashed, "crashed game server")),
			fmt.Sprintf("Look for %s in %s, and read the pod's log.", set.System.CrashedState, set.listCommand()))
	}
}

func noFreeGameServer(r *run, set gameSet) {
	if set.HasNoFreeServer() {
		r.add(set.subject, fmt.Sprintf("%s has no free game server: none is in %s.", set.name, set.System.FreeState),
			"Raise its replicas or its autoscaler's limit, or see what holds its servers up with: "+set.listCommand())
	}
}

func playersDropped(r *run, c *outage.Cause) {
	games, players := c.Games, "the players"
	if games.Players.Value > 0 {
		players = words.Plural(int(min(games.Players.Value, math.MaxInt32)), "player")
		if games.Uncounted > 0 {
			players = "at least " + players
		}
	}
	r.add(kubeSubject(c.Kube),
		fmt.Sprintf("%s drops %s of %s.", r.losing(c.Kube.Hosts...), players, r.of(c.Kube.Cluster.Source, words.Plural(games.Occupied, "occupied game server"))),
		fmt.Sprintf("Wait until no %s server there is in %s.", games.System.Title, games.System.OccupiedState))
}

func gameServersUnknown(r *run, c *outage.Cause) {
	system, source := c.Games.System, c.Kube.Cluster.Source
	fix := fmt.Sprintf("Turn on the %s collector, or add %s to the dump.", system.Collector, system.Resource)
	if system.Known {
		fix = "Their objects are missing, unreadable or in a state that is new. Look at them with: kubectl get " + system.Resource + " -A"
	}
	for _, fault := range kubeSource(source).denied() {
		if slices.Contains(fault.Parts, system.Part) {
			fix = fault.Fix
		}
	}
	r.add(kubeSubject(c.Kube), fmt.Sprintf("Whether players are on %s is not known.",
		r.of(source, words.Plural(c.Games.Unknown, system.Title+" server")+" on "+list(c.Kube.Hosts, r.hostName))), fix)
}
