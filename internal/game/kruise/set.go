package kruise

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

// maxCustomStates caps the values, beyond the operator's own, that one label of
// one set can have. An ops state can be any text.
const maxCustomStates = 16

// Set is a GameServerSet. It lives while its object or any server labelled
// with it does. The servers of no set make up the set with no name.
type Set struct {
	Namespace, Name string
	Replicas        Replicas

	// The rest is empty unless game servers are known.
	Servers                          []Server // by name
	States, OpsStates, NetworkStates label.Tally
	Transitions                      label.Tally // entries into each state since the first list
	Added                            float64     // servers since the first list
	Ready, NetworkReady              Startups    // of those servers

	neutral []game.Server // the same servers, if a snapshot has worked them out
}

// Sets keeps each set's members and counters.
type Sets struct {
	sets map[key]*setState
	now  func() time.Time
}

// NewSets returns a Sets with no set.
func NewSets(now func() time.Time) *Sets { return &Sets{sets: map[key]*setState{}, now: now} }

type key struct{ namespace, name string }

func compareKeys(a, b key) int {
	return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

type setState struct {
	object      *SetRecord // nil without one
	servers     map[*Server]bool
	added       float64
	transitions label.Tally

	ready, networkReady Startups

	filled *Set // what snapshots share of the servers; nil once one of them has changed
}

func (all *Sets) set(k key) *setState {
	if all.sets[k] == nil {
		all.sets[k] = &setState{servers: map[*Server]bool{}, transitions: label.NewTally(States())}
	}
	return all.sets[k]
}

func (all *Sets) prune(k key) {
	if s := all.sets[k]; s.object == nil && len(s.servers) == 0 {
		delete(all.sets, k)
	}
}

// ServerChanged takes a change, with nil for no server. The first list is the baseline.
func (all *Sets) ServerChanged(before, after *Server, baseline bool) {
	if after != nil {
		s := all.set(key{after.Namespace, after.Set})
		s.servers[after] = true
		s.filled = nil
		added := before == nil || before.uid != after.uid
		if !added {
			after.awaited = before.awaited
			s.timeStartup(after, all.now)
		} else if !baseline {
			after.awaited = awaitedOf(after)
		}
		switch {
		case baseline:
		case added || before.State != after.State:
			if added {
				s.added++
			}
			s.transitions.Add(after.State, len(States())+maxCustomStates)
			after.StateChanged = all.now()
		default:
			after.StateChanged = before.StateChanged
		}
	}
	if before != nil {
		k := key{before.Namespace, before.Set}
		delete(all.sets[k].servers, before)
		all.sets[k].filled = nil
		all.prune(k)
	}
}

// SetChanged takes a change, with nil for no set.
func (all *Sets) SetChanged(before, after *SetRecord, _ bool) {
	if after != nil {
		all.set(after.key).object = after
		return
	}
	all.sets[before.key].object = nil
	all.prune(before.key)
}

// Snapshot returns the sets, from the kinds of object that are known.
func (all *Sets) Snapshot(serversKnown, setsKnown bool, nodeOf func(namespace, pod string) string) []Set {
	var sets []Set
	for _, k := range slices.SortedFunc(maps.Keys(all.sets), compareKeys) {
		s := all.sets[k]
		hasObject := setsKnown && s.object != nil
		if !hasObject && (!serversKnown || len(s.servers) == 0) {
			continue
		}
		var set Set
		if serversKnown {
			set = s.withServers(nodeOf)
		}
		set.Namespace, set.Name = k.namespace, k.name
		if hasObject {
			set.Replicas = s.object.replicas
		}
		sets = append(sets, set)
	}
	return sets
}

// withServers returns all of a Set that follows from its servers. It works that out again only if a server or its node has changed.
func (s *setState) withServers(nodeOf func(namespace, pod string) string) Set {
	hasMoved := func(server Server) bool { return server.Node != nodeOf(server.Namespace, server.Name) }
	if s.filled == nil || slices.ContainsFunc(s.filled.Servers, hasMoved) {
		s.filled = &Set{}
		s.fill(s.filled, nodeOf)
	}
	return *s.filled
}

func (s *setState) fill(set *Set, nodeOf func(namespace, pod string) string) {
	set.Added, set.Transitions = s.added, slices.Clone(s.transitions)
	set.Ready, set.NetworkReady = s.ready, s.networkReady
	set.States, set.OpsStates, set.NetworkStates = label.NewTally(States()), label.NewTally(OpsStates()), label.NewTally(networkStates())
	states, opsStates, networkStates := len(set.States), len(set.OpsStates), len(set.NetworkStates)
	set.Servers = make([]Server, 0, len(s.servers))
	for _, record := range slices.SortedFunc(maps.Keys(s.servers), func(a, b *Server) int { return cmp.Compare(a.Name, b.Name) }) {
		server := *record
		server.Node = nodeOf(server.Namespace, server.Name)
		server.State = set.States.Add(server.State, states+maxCustomStates)
		server.OpsState = set.OpsStates.Add(server.OpsState, opsStates+maxCustomStates)
		if server.NetworkState != "" {
			server.NetworkState = set.NetworkStates.Add(server.NetworkState, networkStates+maxCustomStates)
		}
		set.Servers = append(set.Servers, server)
	}
	set.neutral = neutralServers(set.Servers)
}
