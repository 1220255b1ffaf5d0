package kube

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// maxCustomStates caps the values, beyond the operator's own, that one label of
// one set can have. An ops state can be any text.
const maxCustomStates = 16

// GameSet is a GameServerSet. It lives while its object or any server labelled
// with it does. The servers of no set make up the set with no name.
type GameSet struct {
	Namespace, Name string
	Replicas        Replicas

	// The rest is empty unless game servers are known.
	Servers                          []GameServer // by name
	States, OpsStates, NetworkStates Tally
	Transitions                      Tally   // entries into each state since the first list
	Added                            float64 // servers since the first list
}

// Tally counts by state.
type Tally []StateCount

// StateCount is one entry of a Tally.
type StateCount struct {
	State string
	Count float64
}

// NewTally returns a Tally with each state at 0.
func NewTally(states []string) Tally {
	t := make(Tally, len(states))
	for i, state := range states {
		t[i].State = state
	}
	return t
}

// Add counts one in state, or in Other if the tally already has limit entries.
// It returns the state that it used.
func (t *Tally) Add(state string, limit int) string {
	find := func() int { return slices.IndexFunc(*t, func(c StateCount) bool { return c.State == state }) }
	i := find()
	if i < 0 && len(*t) >= limit {
		state = Other
		i = find()
	}
	if i < 0 {
		i, *t = len(*t), append(*t, StateCount{State: state})
	}
	(*t)[i].Count++
	return state
}

// Get returns the count of a state.
func (t Tally) Get(state string) float64 {
	for _, c := range t {
		if c.State == state {
			return c.Count
		}
	}
	return 0
}

// fleet keeps each set's members and counters.
type fleet struct {
	sets map[key]*setState
	now  func() time.Time
}

type setState struct {
	object      *setRecord // nil without one
	servers     map[*GameServer]bool
	added       float64
	transitions Tally
}

func (f *fleet) set(k key) *setState {
	if f.sets[k] == nil {
		f.sets[k] = &setState{servers: map[*GameServer]bool{}, transitions: NewTally(GameServerStates())}
	}
	return f.sets[k]
}

func (f *fleet) prune(k key) {
	if s := f.sets[k]; s.object == nil && len(s.servers) == 0 {
		delete(f.sets, k)
	}
}

func (f *fleet) serverChanged(before, after *GameServer, baseline bool) {
	if after != nil {
		s := f.set(key{after.Namespace, after.Set})
		s.servers[after] = true
		added := before == nil || before.uid != after.uid
		switch {
		case baseline:
		case added || before.State != after.State:
			if added {
				s.added++
			}
			s.transitions.Add(after.State, len(GameServerStates())+maxCustomStates)
			after.StateChanged = f.now()
		default:
			after.StateChanged = before.StateChanged
		}
	}
	if before != nil {
		k := key{before.Namespace, before.Set}
		delete(f.sets[k].servers, before)
		f.prune(k)
	}
}

func (f *fleet) setChanged(before, after *setRecord, _ bool) {
	if after != nil {
		f.set(after.key).object = after
		return
	}
	f.sets[before.key].object = nil
	f.prune(before.key)
}

func (f *fleet) snapshot(known Known, nodeOf func(key) string) []GameSet {
	var sets []GameSet
	for _, k := range slices.SortedFunc(maps.Keys(f.sets), compareKeys) {
		s, set := f.sets[k], GameSet{Namespace: k.namespace, Name: k.name}
		hasObject := known.GameServerSets && s.object != nil
		if !hasObject && (!known.GameServers || len(s.servers) == 0) {
			continue
		}
		if hasObject {
			set.Replicas = s.object.replicas
		}
		if known.GameServers {
			s.fill(&set, nodeOf)
		}
		sets = append(sets, set)
	}
	return sets
}

func (s *setState) fill(set *GameSet, nodeOf func(key) string) {
	set.Added, set.Transitions = s.added, slices.Clone(s.transitions)
	set.States, set.OpsStates, set.NetworkStates = NewTally(GameServerStates()), NewTally(OpsStates()), NewTally(networkStates())
	states, opsStates, networkStates := len(set.States), len(set.OpsStates), len(set.NetworkStates)
	set.Servers = make([]GameServer, 0, len(s.servers))
	for _, record := range slices.SortedFunc(maps.Keys(s.servers), func(a, b *GameServer) int { return cmp.Compare(a.Name, b.Name) }) {
		server := *record
		server.Node = nodeOf(key{server.Namespace, server.Name})
		server.State = set.States.Add(server.State, states+maxCustomStates)
		server.OpsState = set.OpsStates.Add(server.OpsState, opsStates+maxCustomStates)
		if server.NetworkState != "" {
			server.NetworkState = set.NetworkStates.Add(server.NetworkState, networkStates+maxCustomStates)
		}
		set.Servers = append(set.Servers, server)
	}
}
