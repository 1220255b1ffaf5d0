package main

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/simulator"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// maxReadAge is how old a scrape's read of Proxmox may be, to spare the simulation one of its own.
const maxReadAge = 30 * time.Second

// simulate is one run of the background simulation.
func (a *app) simulate(ctx context.Context) simulator.Run {
	progress := a.sources.Progress()
	run := simulator.Run{Loading: !progress.Tried || progress.Pending > 0}
	readAt, ok := a.sources.ProxmoxReadAt()
	if !ok {
		return run
	}
	// A source that is loading reads by itself.
	if run.Loading && readAt.IsZero() {
		readAt = time.Now()
	}
	if time.Since(readAt) > maxReadAge {
		readAt = time.Now()
		a.sources.Snapshot(ctx, stack.Needs{Proxmox: a.needs.Proxmox})
	}
	// This waits for a dump to be read, which must not count as cost.
	snapshot := a.sources.CachedSnapshot(ctx, a.needs)
	start := time.Now()
	run.Summary = outage.Summarize(snapshot)
	run.Summary.Time, run.Cost = readAt, time.Since(start)
	return run
}
