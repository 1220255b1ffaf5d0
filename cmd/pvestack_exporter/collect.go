package main

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/common/expfmt"

	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

const minLastRead = 2 * time.Second

func (a *app) collect(ctx context.Context) error {
	snapshot, err := a.loadWithProgress(ctx)
	if err != nil {
		return err
	}
	registry := newRegistry()
	registry.MustRegister(a.collectors.Scrape(snapshot, assessment.New(snapshot, a.checkOptions(), nil).Summary))
	families, err := registry.Gather()
	if err != nil {
		return err
	}
	out := a.stdout
	if isTerminal(out) {
		out = &printableLines{out: out} // a label can hold any text
	}
	if err := expo.EncodeFamilies(out, expfmt.NewFormat(expfmt.TypeTextPlain), families); err != nil {
		return err
	}
	if !snapshot.Healthy() {
		return errors.New("a part is down, so its series are missing")
	}
	return nil
}

// loadedSnapshot waits until the sources have loaded or --timeout has passed.
func (a *app) loadedSnapshot(ctx context.Context, observe func(health.Progress)) (*stack.Snapshot, error) {
	deadline := time.Now().Add(a.flags.timeout)
	a.sources.ExtendReads(deadline)
	wait, cancelWait := context.WithDeadline(ctx, deadline)
	defer cancelWait()
	if !a.sources.Await(wait, observe) && ctx.Err() == nil {
		a.logger.Warn("Some series are missing, since the sources are still loading", "pending_lookups", a.sources.Progress().Pending, "fix", "raise --timeout")
	}
	// What has loaded is of no use without one last read, so that has its own time.
	read, cancelRead := context.WithTimeout(ctx, max(time.Until(deadline), minLastRead+2*a.sources.ReadTime()))
	defer cancelRead()
	return a.sources.Snapshot(read, a.needs), context.Cause(ctx)
}

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(versioncollector.NewCollector(program))
	return registry
}
