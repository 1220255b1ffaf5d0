// Package game describes game servers in terms that hold for every system that
// runs them. The systems are in the packages beneath it.
package game

import "github.com/pvestack/pvestack_exporter/internal/maybe"

// System is an operator that runs game servers, and the words that its users know.
type System struct {
	Name     string // the system label
	SetKind  string // the kind of object that holds a set
	Resource string // of its servers, as kubectl get takes it
	// How its own objects show that a server is occupied, or has crashed.
	OccupiedState, CrashedState string
}

// Set is the servers of one game. Those of no set make up the set with no name.
type Set struct {
	System          *System
	Namespace, Name string
	Servers         []Server
}

// Server is one game server.
type Server struct {
	Node     string // empty without one
	State    string // in its system's words
	Occupied maybe.Bool
	Players  maybe.Float
	Crashed  bool
}
