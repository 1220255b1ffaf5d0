package proxmox

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/flight"
	"github.com/pvestack/pvestack_exporter/internal/health"
)

// DefaultBudget is how long a read may take when the caller sets no deadline.
const DefaultBudget = 10 * time.Second

// Options are the settings that both readers take.
type Options struct {
	Name         string        // the pve_cluster label; empty for the cluster's own name
	MaxSampleAge time.Duration // 0 accepts any age
	Parts        []string      // what to read
	Logger       *slog.Logger
	Now          func() time.Time
}

// Wants reports whether the part is to be read.
func (o Options) Wants(part string) bool { return slices.Contains(o.Parts, part) }

// Specs declares parts to a health.Tracker.
func Specs(parts []string) []health.Spec {
	specs := make([]health.Spec, len(parts))
	for i, name := range parts {
		specs[i].Name = name
	}
	return specs
}

// TooOld reports whether a sample of this age is past MaxSampleAge.
func (o Options) TooOld(age time.Duration) bool { return o.MaxSampleAge > 0 && age > o.MaxSampleAge }

// Reader gathers facts from one cluster.
type Reader interface {
	// Read returns the facts, or why the status part is down. It records the
	// other parts itself. Calls never overlap. It should end within budget,
	// which is when the scrape that started it stops waiting.
	Read(ctx context.Context, budget time.Duration) (*Facts, error)
	// Late explains a read that has not ended in time.
	Late() *health.Error
}

// Source turns a Reader's facts into snapshots. It is safe for concurrent use.
type Source struct {
	reader       Reader
	tracker      *health.Tracker
	name         string
	fallbackName string
	settled      chan struct{}
	reads        flight.Group[*Snapshot]
	tried        atomic.Bool

	mu     sync.Mutex
	last   *Cluster
	lastHA *HAFacts
}

// NewSource returns a Source that is called fallbackName until its name is known.
func NewSource(reader Reader, tracker *health.Tracker, name, fallbackName string) *Source {
	return &Source{reader: reader, tracker: tracker, name: name, fallbackName: fallbackName, settled: make(chan struct{}, 1)}
}

// Snapshot reads the cluster, or joins the read that is under way. If ctx ends
// first, the snapshot says that the source is down.
func (s *Source) Snapshot(ctx context.Context) *Snapshot {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(DefaultBudget)
	}
	wait, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	// The read serves every scrape that joins it, so no one of them may cancel it.
	snapshot, ok := s.reads.Do(wait, func() *Snapshot {
		return s.settle(s.reader.Read(context.WithoutCancel(ctx), time.Until(deadline)))
	})
	if !ok && time.Now().Before(deadline) {
		return s.Known() // the caller left, which says nothing about the source
	}
	if !ok {
		// A cause that is already known, such as a slow 401, says more than a timeout.
		snapshot = s.settle(nil, cmp.Or(s.tracker.Parts().Failure(PartStatus), s.reader.Late()))
	}
	s.tried.Store(true)
	return snapshot
}

// Known returns the source's name, health and last cluster, without a read.
func (s *Source) Known() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known()
}

// Settled signals the end of a read, to one listener.
func (s *Source) Settled() <-chan struct{} { return s.settled }

// Tried reports whether the first read has ended.
func (s *Source) Tried() bool { return s.tried.Load() }

func (s *Source) settle(facts *Facts, err error) *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.settled <- struct{}{}:
	default:
	}
	if !s.tracker.Record(PartStatus, err) {
		// Without the status there is nothing to attach the other parts to.
		snapshot := s.known()
		snapshot.Parts.Failed(health.Explain(err))
		return snapshot
	}
	s.lastHA = cmp.Or(facts.HAFacts, s.lastHA)
	s.last = facts.settle(s.last, s.lastHA)
	snapshot := s.known()
	snapshot.Cluster = s.last
	return snapshot
}

func (s *Source) known() *Snapshot {
	name := s.fallbackName
	if s.last != nil {
		name = s.last.Name
	}
	return &Snapshot{Name: cmp.Or(s.name, name), Parts: s.tracker.Parts(), Skipped: s.tracker.SkippedParts(), Last: s.last}
}
