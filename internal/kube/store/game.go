package store

import (
	"iter"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/game/agones"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// games holds the records of every system of game servers.
type games struct {
	playersKey string

	kruise        *kruise.Sets
	kruiseServers table[kruise.Server]
	kruiseSets    table[kruise.SetRecord]
	agonesServers table[agones.ServerRecord]
	agonesFleets  table[agones.FleetRecord]
}

func (g *games) setUp(mu *sync.Mutex, options Options) {
	g.playersKey, g.kruise = options.PlayersKey, kruise.NewSets(options.Now)
	g.kruiseServers = table[kruise.Server]{mu: mu, reduce: reduceKruiseServer, changed: g.kruise.ServerChanged}
	g.kruiseSets = table[kruise.SetRecord]{mu: mu, reduce: reduceKruiseSet, changed: g.kruise.SetChanged}
	g.agonesServers = table[agones.ServerRecord]{mu: mu, reduce: g.reduceAgonesServer, changed: func(_, _ *agones.ServerRecord, _ bool) {}}
	g.agonesFleets = table[agones.FleetRecord]{mu: mu, reduce: reduceAgonesFleet, changed: func(_, _ *agones.FleetRecord, _ bool) {}}
}

// fill adds the parts that have been listed and are fresh. NodeOf gives the node of a pod.
func (g *games) fill(s *kube.Snapshot, known func(part string, listed bool) bool, nodeOf func(namespace, pod string) string) {
	s.Known.GameServers = known(kube.PartGameServers, g.kruiseServers.records != nil)
	s.Known.GameServerSets = known(kube.PartGameServerSets, g.kruiseSets.records != nil)
	s.Known.AgonesServers = known(kube.PartAgonesServers, g.agonesServers.records != nil)
	s.PlayersKey = g.playersKey

	s.Kruise = g.kruise.Snapshot(s.Known.GameServers, s.Known.GameServerSets, nodeOf)
	fleets := valuesIf(known(kube.PartAgonesFleets, g.agonesFleets.records != nil), g.agonesFleets.records)
	s.Agones = agones.Fleets(agones.System(g.playersKey), fleets, valuesIf(s.Known.AgonesServers, g.agonesServers.records), nodeOf)
	s.Games = kruise.Neutral(s.Kruise)
	for i := range s.Agones {
		s.Games = append(s.Games, s.Agones[i].Set)
	}
}

func valuesIf[R any](known bool, all records[R]) iter.Seq[*R] {
	if !known {
		return nil
	}
	return all.values
}

// gameOf tells from a pod's labels whose server it runs.
func gameOf(labels map[string]string) game.ID {
	switch {
	case labels[kruise.SetLabel] != "":
		return game.Kruise
	case labels[agones.PodLabel] != "":
		return game.Agones
	}
	return game.None
}

func reduceKruiseServer(o Object) (*metav1.ObjectMeta, *kruise.Server, error) {
	var server struct {
		metav1.ObjectMeta `json:"metadata"`
		kruise.ServerObject
	}
	err := o.decodeJSON(&server)
	record := server.Record(server.Namespace, server.Name, string(server.UID), server.CreationTimestamp.Time, server.Labels)
	return &server.ObjectMeta, record, err
}

func reduceKruiseSet(o Object) (*metav1.ObjectMeta, *kruise.SetRecord, error) {
	var set struct {
		metav1.ObjectMeta `json:"metadata"`
		kruise.SetObject
	}
	err := o.decodeJSON(&set)
	return &set.ObjectMeta, set.Record(set.Namespace, set.Name), err
}

func (g *games) reduceAgonesServer(o Object) (*metav1.ObjectMeta, *agones.ServerRecord, error) {
	var server struct {
		metav1.ObjectMeta `json:"metadata"`
		agones.ServerObject
	}
	err := o.decodeJSON(&server)
	return &server.ObjectMeta, server.Record(server.Namespace, server.Name, server.Labels, g.playersKey), err
}

func reduceAgonesFleet(o Object) (*metav1.ObjectMeta, *agones.FleetRecord, error) {
	var fleet struct {
		metav1.ObjectMeta `json:"metadata"`
		agones.FleetObject
	}
	err := o.decodeJSON(&fleet)
	return &fleet.ObjectMeta, fleet.Record(fleet.Namespace, fleet.Name), err
}
