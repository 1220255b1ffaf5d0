// Package simulator keeps the simulated answers of a server up to date, so that no scrape has to.
package simulator

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/outage"
)

const (
	minPeriod     = 15 * time.Second
	loadingPeriod = time.Second // an answer from sources that are loading is soon outdated
	// restFactor keeps the work under 2% of a core, with some left for its garbage.
	restFactor = 60
	minLife    = 2 * time.Minute
)

// Run is one simulation.
type Run struct {
	Summary *outage.Summary // nil if there was nothing to simulate
	Cost    time.Duration   // the work, without waiting for sources
	Loading bool            // some source had not loaded
}

// Simulator holds the latest run. Its zero value has none, and it is safe for concurrent use.
type Simulator struct {
	latest atomic.Pointer[answer]
}

type answer struct {
	summary *outage.Summary
	staleAt time.Time
}

// Repeat simulates until ctx ends, the less often the more it costs.
func (s *Simulator) Repeat(ctx context.Context, simulate func(context.Context) Run) {
	for {
		run := simulate(ctx)
		period := max(minPeriod, restFactor*run.Cost)
		if run.Loading {
			period = max(loadingPeriod, restFactor*run.Cost)
		}
		if run.Summary == nil {
			s.latest.Store(nil)
		} else {
			s.latest.Store(&answer{run.Summary, run.Summary.Time.Add(max(minLife, 2*period))})
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
	}
}

// Latest returns the last summary, or nil if there is none or it is stale by now.
func (s *Simulator) Latest(now time.Time) *outage.Summary {
	if a := s.latest.Load(); a != nil && now.Before(a.staleAt) {
		return a.summary
	}
	return nil
}
