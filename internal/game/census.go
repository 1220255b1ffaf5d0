package game

import "github.com/pvestack/pvestack_exporter/internal/maybe"

// Census sums up some servers.
type Census struct {
	Occupied  int
	Uncounted int         // those of Occupied that count no players
	Players   maybe.Float // on the servers that count them; unknown if none does
}

// Count adds a server.
func (c *Census) Count(s *Server) {
	if s.Players.Known() {
		c.Players = maybe.Of(c.Players.Value() + s.Players.Value())
	}
	if s.Occupied != maybe.Yes {
		return
	}
	c.Occupied++
	if !s.Players.Known() {
		c.Uncounted++
	}
}

// Count returns a number of replicas that an object may lack.
func Count(n *int32) maybe.Float {
	if n == nil {
		return maybe.Float{}
	}
	return maybe.Of(float64(*n))
}
