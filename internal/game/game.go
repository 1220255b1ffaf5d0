// Package game describes game servers in terms that hold for every system that
// runs them. The systems are in the packages beneath it.
package game

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// ID names a system in one byte, since every pod has one.
type ID uint8

// The systems.
const (
	None ID = iota
	Kruise
	Agones
)

// System is an operator that runs game servers, and the words that its users know.
type System struct {
	ID        ID
	Name      string // the system label
	Title     string // for people
	Collector string // the one that reads it
	SetKind   string // the kind of object that holds a set
	Resource  string // of its servers, as kubectl get takes it
	// How its own objects show that a server is occupied, is free, or has crashed.
	OccupiedState, FreeState, CrashedState string

	// Empty returns the steps that take the players off some nodes. Kubectl is the
	// start of each command, with any flags.
	Empty func(kubectl string, nodes []string) Steps
	// RemovesPods says that those steps leave none of its pods for the drain.
	RemovesPods bool
	// Budget names the disruption budget that it installs in each namespace, if it has one.
	Budget string
}

// Set is the servers of one game. Those of no set make up the set with no name.
type Set struct {
	System          *System
	Namespace, Name string
	Desired         maybe.Float
	ServersKnown    bool
	Servers         []Server
}

// HasNoFreeServer reports whether the set should serve, and can take no player.
func (s *Set) HasNoFreeServer() bool {
	if s.Name == "" || !s.ServersKnown || s.Desired == maybe.Of(0) {
		return false
	}
	return !slices.ContainsFunc(s.Servers, func(server Server) bool { return server.Free })
}

// Server is one game server.
type Server struct {
	Name     string // its pod's too
	Node     string // empty without one
	State    string // in its system's words
	Occupied maybe.Bool
	Players  maybe.Float
	Free     bool // it can be given to players
	Crashed  bool
}
