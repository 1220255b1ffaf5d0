package agones

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

// maxLaterStates caps the states, beyond those of States, that one fleet can show.
const maxLaterStates = 4

// Fleet lives while its object or any server labelled with it does. The servers
// of no fleet make up the fleet with no name.
type Fleet struct {
	game.Set
	Replicas Replicas
	// These are empty unless servers are known.
	States label.Tally
	Census game.Census
}

type key struct{ namespace, name string }

// System describes Agones. PlayersKey names the counter or list that holds players.
func System(playersKey string) *game.System {
	return &game.System{
		ID: game.Agones, Name: "agones", Title: "Agones", Collector: "agones", SetKind: FleetKind, Resource: resource,
		OccupiedState: "state Allocated or Reserved", FreeState: "state Ready", CrashedState: "state Error or Unhealthy",
		Empty:       func(kubectl string, nodes []string) game.Steps { return empty(kubectl, nodes, playersKey) },
		RemovesPods: true, Budget: "agones-gameserver-safe-to-evict-false",
	}
}

// Fleets groups servers by fleet, and sorts the fleets by namespace and name. Either
// kind of record is nil if it is not known. NodeOf gives the node of a pod.
func Fleets(system *game.System, objects iter.Seq[*FleetRecord], servers iter.Seq[*ServerRecord], nodeOf func(namespace, pod string) string) []Fleet {
	byKey, states := map[key]*Fleet{}, States()
	fleet := func(k key) *Fleet {
		if f := byKey[k]; f != nil {
			return f
		}
		f := &Fleet{Set: game.Set{System: system, Namespace: k.namespace, Name: k.name, ServersKnown: servers != nil}}
		if f.ServersKnown {
			f.States = label.NewTally(states)
		}
		byKey[k] = f
		return f
	}
	if objects != nil {
		for object := range objects {
			f := fleet(object.key)
			f.Replicas, f.Desired = object.replicas, object.replicas.Desired
		}
	}
	if servers != nil {
		for record := range servers {
			f, server := fleet(record.fleet), record.Server
			if server.Node == "" { // the status names it only once the pod has an address
				server.Node = nodeOf(f.Namespace, server.Name)
			}
			f.Servers = append(f.Servers, server)
			f.Census.Count(&server)
		}
	}
	fleets := make([]Fleet, 0, len(byKey))
	for f := range maps.Values(byKey) {
		f.countStates(states)
		fleets = append(fleets, *f)
	}
	slices.SortFunc(fleets, func(a, b Fleet) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return fleets
}

// countStates sorts the unknown states, so that every scrape keeps the same ones.
func (f *Fleet) countStates(known []string) {
	var later []string
	for i := range f.Servers {
		if j := slices.Index(known, f.Servers[i].State); j >= 0 {
			f.States[j].Count++
		} else {
			later = append(later, f.Servers[i].State)
		}
	}
	slices.Sort(later)
	for _, state := range later {
		f.States.Add(state, len(known)+maxLaterStates)
	}
}
