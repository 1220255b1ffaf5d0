package kruise

import "time"

// StartupBounds returns the upper ends of the buckets of Startups, in seconds.
func StartupBounds() []float64 { return []float64{1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800} }

// Startups is a histogram of how long new servers took to reach some state.
type Startups struct {
	Count   uint64
	Seconds float64    // their sum
	Buckets [11]uint64 // for each of StartupBounds, the servers that took no longer
}

func (s *Startups) add(took time.Duration) {
	seconds := max(took.Seconds(), 0) // the API server's clock may be ahead of ours
	s.Count++
	s.Seconds += seconds
	for i, bound := range StartupBounds() {
		if seconds <= bound {
			s.Buckets[i]++
		}
	}
}

// awaited says which times of a new server have yet to be taken.
type awaited struct{ ready, networkReady bool }

// awaitedOf leaves out what a server has reached when it is first seen, since nothing says when it did.
func awaitedOf(added *Server) awaited {
	if added.created.IsZero() {
		return awaited{}
	}
	return awaited{ready: added.State != "Ready", networkReady: added.NetworkState != "Ready"}
}

// timeStartup takes each of a server's times once, so that a restart or an update is not mistaken for a slow start.
func (s *setState) timeStartup(server *Server, now func() time.Time) {
	if server.awaited.ready && server.State == "Ready" {
		s.ready.add(now().Sub(server.created))
		server.awaited.ready = false
	}
	if server.awaited.networkReady && server.NetworkState == "Ready" {
		s.networkReady.add(now().Sub(server.created))
		server.awaited.networkReady = false
	}
}
