package check

import (
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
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
		{ID: "loss_gameservers", CauseDoc: "occupied game servers run on the host", Words: []wording{wordedBy(playersDropped)}},
	}
}

// gameSet is a set that a check looks at.
type gameSet struct {
	*game.Set
	subject Subject
	name    prose.Text // to start a sentence
}

func eachGameSet(look func(*run, gameSet)) func(*run) {
	return eachKubernetes(func(r *run, source *kube.Snapshot) {
		for i := range source.Games {
			set := &source.Games[i]
			if !r.Enabled(set.System.Collector) {
				continue
			}
			subject, name := Subject{KubeCluster: source.Name, Namespace: set.Namespace}, say("Namespace %s", set.Namespace)
			if set.Name != "" {
				workload := kube.Workload{Namespace: set.Namespace, Kind: set.System.SetKind, Name: set.Name}
				subject = workloadSubject(source, workload)
				name = ownerName(source, workload)
			}
			look(r, gameSet{set, subject, r.of(source, name)})
		}
	})
}

func (s gameSet) listCommand() prose.Text {
	return say("`kubectl get %s -n %s`", s.System.Resource, s.Namespace)
}

func gameServersCrashed(r *run, set gameSet) {
	crashed := 0
	for i := range set.Servers {
		if set.Servers[i].Crashed {
			crashed++
		}
	}
	if crashed > 0 {
		r.add(set.subject, say("%s has %s.", set.name, words.Plural(crashed, "crashed game server")),
			say("Look for %s in %s, and read the pod's log.", set.System.CrashedState, set.listCommand()))
	}
}

func noFreeGameServer(r *run, set gameSet) {
	if set.HasNoFreeServer() {
		r.add(set.subject, say("%s has no free game server: none is in %s.", set.name, set.System.FreeState),
			say("Raise its replicas or its autoscaler's limit, or see what holds its servers up with: %s", set.listCommand()))
	}
}

func playersDropped(r *run, c outage.PlayersDropped) (message, fix prose.Text) {
	games, players := c.Games, "the players"
	if games.Players.Value() > 0 {
		players = words.Plural(int(min(games.Players.Value(), math.MaxInt32)), "player")
		if games.Uncounted > 0 {
			players = "at least " + players
		}
	}
	servers := r.of(c.Kube.Cluster.Source, prose.Plain(words.Plural(games.Occupied, "occupied "+games.System.Title+" server")))
	return say("%s drops %s of %s.", r.losing(c.Kube.Hosts...), players, servers),
		say("Wait until no %s server there is in %s.", games.System.Title, games.System.OccupiedState)
}

func gameServersUnknown(r *run, c outage.GameServersUnknown) (message, fix prose.Text) {
	system := c.Games.System
	servers := say("%s on %s", words.Plural(c.Games.Unknown, system.Title+" server"), r.hostNames(c.Kube.Hosts))
	return say("Whether players are on %s is not known.", r.of(c.Kube.Cluster.Source, servers)),
		say("Their objects are missing, unreadable or in a state that is new. Look at them with: `kubectl get %s -A`", system.Resource)
}
