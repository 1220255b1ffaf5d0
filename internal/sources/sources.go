// Package sources runs the configured sources and takes their snapshots together.
package sources

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Options hold for every source, whatever the config.
type Options struct {
	Needs      stack.Needs
	NodeDetail bool // keep image names and messages
	Logger     *slog.Logger
	Now        func() time.Time
}

// Set is a set of running sources. It is safe for concurrent use.
type Set struct {
	options Options
	current atomic.Pointer[configured]

	mu      sync.Mutex // one Apply at a time
	running sync.WaitGroup
}

// New returns a Set with no sources.
func New(options Options) *Set {
	s := &Set{options: options}
	s.current.Store(&configured{})
	return s
}

// Check reports whether Apply would take the config, and whether its token
// files can be used. It connects to nothing.
func (s *Set) Check(c *config.Config) error {
	next, err := s.build(c, &configured{})
	if err != nil {
		return err
	}
	for _, p := range next.proxmox {
		if len(p.access.URLs) > 0 {
			if err := p.access.CheckToken(); err != nil {
				return err
			}
		}
	}
	for _, p := range next.pbs {
		if p.access.URL != nil {
			if err := p.access.CheckToken(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Apply makes the config's sources the running ones, until ctx ends. A source
// whose settings are unchanged goes on, with its counters. After an error
// nothing has changed.
func (s *Set) Apply(ctx context.Context, c *config.Config) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.current.Load()
	next, err := s.build(c, old)
	if err != nil {
		return err
	}
	s.current.Store(next)

	runners := next.runners()
	for _, r := range old.runners() {
		if !slices.Contains(runners, r) {
			r.stop()
		}
	}
	for _, r := range runners {
		if r.stop == nil {
			ctx, stop := context.WithCancel(ctx)
			r.stop = stop
			s.running.Go(func() { r.source.Run(ctx) })
		}
	}
	return nil
}

// Close stops the sources and waits for them.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.current.Load().runners() {
		r.stop()
	}
	s.running.Wait()
}

// Progress sums up that of the sources.
func (s *Set) Progress() health.Progress {
	sum := health.Progress{Tried: true}
	for _, r := range s.current.Load().runners() {
		p := r.source.Progress()
		sum.Tried, sum.Pending = sum.Tried && p.Tried, sum.Pending+p.Pending
	}
	return sum
}

// Await waits until every source has tried everything once, and reports whether
// that was before ctx ended. It tells observe how far they are as it goes.
func (s *Set) Await(ctx context.Context, observe func(health.Progress)) bool {
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for {
		progress := s.Progress()
		if progress.Loaded() {
			return true
		}
		observe(progress)
		select {
		case <-ctx.Done():
			return false
		case <-tick.C:
		}
	}
}

// Snapshot takes one snapshot of each source that is needed, all at once. A
// source that has not answered when ctx ends is down.
func (s *Set) Snapshot(ctx context.Context, needs stack.Needs) *stack.Snapshot {
	current, snapshot := s.current.Load(), &stack.Snapshot{Off: needs.Off}
	var reads sync.WaitGroup
	if len(needs.Proxmox) > 0 {
		snapshot.Proxmox = make([]*proxmox.Snapshot, len(current.proxmox))
		for i, p := range current.proxmox {
			reads.Go(func() { snapshot.Proxmox[i] = p.reader.Snapshot(ctx) })
		}
	}
	if len(needs.Kubernetes) > 0 {
		snapshot.Kubernetes = make([]*kube.Snapshot, len(current.kubernetes))
		for i, k := range current.kubernetes {
			reads.Go(func() { snapshot.Kubernetes[i] = k.reader.Snapshot(ctx) })
		}
	}
	reads.Wait()

	snapshot.Time = s.options.Now()
	current.addBackups(snapshot, needs)
	if needs.Placement {
		snapshot.Placement = placement.Place(snapshot.Proxmox, snapshot.Kubernetes, current.overrides)
	}
	return snapshot
}
