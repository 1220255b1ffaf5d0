// Package agones knows Agones' objects and states.
package agones

import (
	"cmp"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Agones' names.
const (
	APIVersion = "agones.dev/v1"
	FleetKind  = "Fleet"
	PodLabel   = "agones.dev/gameserver" // on a server's pod
	fleetLabel = "agones.dev/fleet"      // on a server, and not on its pod
)

// States returns the states that Agones defines.
func States() []string {
	return []string{"Allocated", "Creating", "Error", "PortAllocation", "Ready", "RequestReady", "Reserved", "Scheduled", "Shutdown", "Starting", "Unhealthy"}
}

// ServerObject is a GameServer without its metadata.
type ServerObject struct {
	Status struct {
		State    string             `json:"state"`
		NodeName string             `json:"nodeName"`
		Players  *counter           `json:"players"`
		Counters map[string]counter `json:"counters"`
		Lists    map[string]struct {
			Values []unread `json:"values"`
		} `json:"lists"`
	} `json:"status"`
}

type counter struct {
	Count int64 `json:"count"`
}

// unread takes the place of a value that may identify a player.
type unread struct{}

func (*unread) UnmarshalJSON([]byte) error { return nil }

// ServerRecord is what is kept of a ServerObject.
type ServerRecord struct {
	fleet key
	game.Server
}

// Record returns what is kept of the object. PlayersKey names the counter or list that holds players.
func (o *ServerObject) Record(namespace, name string, labels map[string]string, playersKey string) *ServerRecord {
	s := game.Server{Name: name, Node: label.Shared(o.Status.NodeName), State: label.Text(cmp.Or(o.Status.State, "Unknown")), Players: o.players(playersKey)}
	switch s.State {
	case "Allocated", "Reserved":
		s.Occupied = maybe.Yes
	case "Ready":
		// Some games let players in without an allocation.
		s.Occupied, s.Free = maybe.Is(s.Players.Value() > 0), true
	default:
		if slices.Contains(States(), s.State) {
			// A server keeps its last count when it fails. Agones leaves it out of a fleet's too.
			s.Occupied, s.Players = maybe.No, maybe.Of(0).If(s.Players.Known())
		}
		s.Crashed = s.State == "Error" || s.State == "Unhealthy"
	}
	return &ServerRecord{key{label.Shared(namespace), label.Shared(labels[fleetLabel])}, s}
}

// players takes the highest count, since one that a game does not use stays 0.
func (o *ServerObject) players(key string) maybe.Float {
	counter, hasCounter := o.Status.Counters[key]
	list, hasList := o.Status.Lists[key]
	count := max(counter.Count, int64(len(list.Values)))
	if o.Status.Players != nil {
		count = max(count, o.Status.Players.Count)
	}
	return maybe.Of(float64(count)).If(hasCounter || hasList || o.Status.Players != nil)
}

// FleetObject is a Fleet without its metadata.
type FleetObject struct {
	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
	Status struct {
		Current   *int32 `json:"replicas"`
		Ready     *int32 `json:"readyReplicas"`
		Reserved  *int32 `json:"reservedReplicas"`
		Allocated *int32 `json:"allocatedReplicas"`
	} `json:"status"`
}

// Replicas are a fleet's counts. Those that its status lacks are unknown.
type Replicas struct {
	Desired, Current, Ready, Reserved, Allocated maybe.Float
}

// FleetRecord is what is kept of a FleetObject.
type FleetRecord struct {
	key      key
	replicas Replicas
}

// Record returns what is kept of the object.
func (o *FleetObject) Record(namespace, name string) *FleetRecord {
	s := &o.Status
	return &FleetRecord{key{namespace, name}, Replicas{
		Desired: game.Count(&o.Spec.Replicas), Current: game.Count(s.Current),
		Ready: game.Count(s.Ready), Reserved: game.Count(s.Reserved), Allocated: game.Count(s.Allocated),
	}}
}
