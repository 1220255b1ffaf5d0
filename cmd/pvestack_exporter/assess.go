package main

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// assessmentReadTime is how long an assessment waits for the sources, as a scrape does by default.
const assessmentReadTime = 9500 * time.Millisecond

// keepAssessing renews the server's assessment in the background, until ctx ends.
func (a *app) keepAssessing(ctx context.Context) {
	a.assessments.Read = func(maxAge time.Duration) *stack.Snapshot {
		read, cancel := context.WithTimeout(ctx, max(assessmentReadTime, 2*a.sources.ReadTime()))
		defer cancel()
		return a.sources.RecentSnapshot(read, a.needs, maxAge)
	}
	go a.assessments.Repeat(ctx, assessment.Demand{
		Wanted: func() bool {
			return a.needs.Placement && a.settings.Load().hasProxmox || len(a.settings.Load().accept) > 0
		},
		Loading: func() bool { return !a.sources.Progress().Loaded() },
	})
}
