// Package source runs a reader of a Proxmox cluster. It shares each read between
// callers, bounds how long a read may take, and turns the facts into snapshots.
package source

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/backup"
	"github.com/pvestack/pvestack_exporter/internal/flight"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const (
	// DefaultBudget is how long a read may take when the caller sets no deadline.
	DefaultBudget = 10 * time.Second
	// minReadTime outlasts a short scrape, so that a 401, which Proxmox holds back
	// for 3 s, reaches the log.
	minReadTime = 5 * time.Second
)

// Reader gathers facts from one cluster.
type Reader interface {
	// Read returns the facts, or why the status part is down. It records the
	// other parts itself. Calls never overlap. The caller that started it waits for
	// budget, and ctx lasts for the most patient one that has joined.
	Read(ctx context.Context, budget time.Duration) (*proxmox.Facts, error)
	// Late returns what the Read under way has so far, for a caller whose time is up.
	Late() (*proxmox.Facts, error)
}

// Poller is a Reader that also looks things up between reads.
type Poller interface {
	// Poll works until ctx ends. It calls refresh when it needs a read, and gets one that begins after that call.
	Poll(ctx context.Context, refresh func(context.Context) *proxmox.Snapshot)
	// Pending counts the lookups that have not been tried once.
	Pending() int

	// No lookup and no Read ends while the Poller is locked. Late, Merge and Follow need the lock.
	sync.Locker
	// Merge adds the values of the lookups to the facts of a good read.
	Merge(*proxmox.Facts)
	// Follow takes the result of each read: nil while the status part is down.
	Follow(*proxmox.Cluster)
}

// Source turns a Reader's facts into snapshots. It is safe for concurrent use.
type Source struct {
	reader       Reader
	poller       Poller // nil unless the reader is one
	tracker      *health.Tracker
	name         string
	fallbackName string
	reads        flight.Group[*proxmox.Snapshot]
	tried        atomic.Bool

	mu            sync.Mutex
	longestBudget time.Duration // among the callers of the read under way
	extendedUntil time.Time
	lastReadTime  time.Duration
	samples       sampleWatch
	latest        *proxmox.Snapshot
	lastHA        *proxmox.HAFacts
	lastStorages  map[string]proxmox.StorageConfig
}

// New returns a Source that is called fallbackName until its name is known.
func New(reader Reader, tracker *health.Tracker, options proxmox.Options, fallbackName string) *Source {
	poller, _ := reader.(Poller)
	s := &Source{
		reader: reader, poller: poller, tracker: tracker,
		name: options.Name, fallbackName: fallbackName, samples: sampleWatch{options: options},
	}
	s.latest = s.newSnapshot(nil, nil)
	return s
}

// Run makes the first read, and then the reader's lookups until ctx ends.
func (s *Source) Run(ctx context.Context) {
	s.refresh(ctx)
	if s.poller != nil {
		s.poller.Poll(ctx, s.refreshFromNow)
	}
}

// Progress says how far the source has come since it started.
func (s *Source) Progress() health.Progress {
	progress := health.Progress{Tried: s.tried.Load()}
	if progress.Tried && s.poller != nil {
		progress.Pending = s.poller.Pending()
	}
	return progress
}

// ExtendReads lets the source's own reads last until deadline, not DefaultBudget.
func (s *Source) ExtendReads(deadline time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.extendedUntil = deadline
}

// ReadTime returns how long the last good read took.
func (s *Source) ReadTime() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastReadTime
}

// Snapshot reads the cluster, or joins the read that is under way. If ctx ends
// first, the snapshot has what had arrived, or says that the source is down.
func (s *Source) Snapshot(ctx context.Context) *proxmox.Snapshot {
	deadline, ok := ctx.Deadline()
	if !ok {
		return s.refresh(ctx)
	}
	budget := time.Until(deadline)
	return s.snapshot(ctx, budget, func() time.Duration { return budget })
}

// refreshFromNow does not join the read under way, which may be older than the change that the caller asks about.
func (s *Source) refreshFromNow(ctx context.Context) *proxmox.Snapshot {
	s.reads.Wait(ctx)
	return s.refresh(ctx)
}

func (s *Source) refresh(ctx context.Context) *proxmox.Snapshot {
	start := time.Now()
	return s.snapshot(ctx, DefaultBudget, func() time.Duration {
		s.mu.Lock()
		defer s.mu.Unlock()
		return max(DefaultBudget, s.extendedUntil.Sub(start))
	})
}

func (s *Source) snapshot(ctx context.Context, budget time.Duration, maxWait func() time.Duration) *proxmox.Snapshot {
	wait, cancel := flight.WithBudget(ctx, maxWait)
	defer cancel()
	s.allow(budget)
	// The read serves every caller that joins it, so no one of them may cancel it.
	snapshot, ok := s.reads.Do(wait, func() *proxmox.Snapshot { return s.read(context.WithoutCancel(ctx), budget) })
	if !ok && !errors.Is(context.Cause(wait), context.DeadlineExceeded) {
		// The caller left, which says nothing about the source.
		unread := *s.Latest()
		unread.Cluster = nil
		return &unread
	}
	if !ok {
		snapshot = s.late()
	}
	s.tried.Store(true)
	return snapshot
}

// allow lets the read under way last for budget. That counts from the read's
// start, or overlapping scrapes would keep a hung one alive for ever.
func (s *Source) allow(budget time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.longestBudget = max(s.longestBudget, budget)
}

func (s *Source) read(ctx context.Context, budget time.Duration) *proxmox.Snapshot {
	start := time.Now()
	ctx, cancel := flight.WithBudget(ctx, func() time.Duration {
		s.mu.Lock()
		defer s.mu.Unlock()
		longest := max(budget, s.longestBudget, s.extendedUntil.Sub(start))
		// A little is held back, so that the cause of a failure reaches the caller.
		return max(longest-longest/20, minReadTime)
	})
	defer cancel()
	facts, err := s.reader.Read(ctx, budget)

	thaw := s.freeze()
	defer thaw()
	s.reads.StopSharing() // a later caller may know of a lookup that this snapshot will lack
	s.longestBudget = 0
	if err == nil {
		s.lastReadTime = time.Since(start)
	}
	return s.publish(facts, err)
}

func (s *Source) late() *proxmox.Snapshot {
	thaw := s.freeze()
	defer thaw()
	facts, err := s.reader.Late()
	// A cause that is already known, such as a slow 401, says more than a timeout.
	if known := s.tracker.Parts().Failure(proxmox.PartStatus); err != nil && known != nil {
		err = known
	}
	return s.publish(facts, err)
}

// Latest returns the snapshot of the last read, without a new one. Before the first, it has no cluster.
func (s *Source) Latest() *proxmox.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}

// Repositories returns where the cluster's storages on backup servers point. It outlasts
// a failed lookup of the storages, so that a backup server need not be listed anew after one.
func (s *Source) Repositories() []proxmox.Repository {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []proxmox.Repository
	for _, config := range s.lastStorages {
		if config.Kind == proxmox.PBS {
			all = append(all, config.Repository)
		}
	}
	return all
}

// freeze locks the source and its poller. A snapshot's values and its health must be
// of one moment, or a part could count as read while its value is missing.
func (s *Source) freeze() (thaw func()) {
	s.mu.Lock()
	if s.poller == nil {
		return s.mu.Unlock
	}
	s.poller.Lock()
	return func() {
		s.poller.Unlock()
		s.mu.Unlock()
	}
}

// publish turns the result of a read into a snapshot. The caller has frozen the source.
func (s *Source) publish(facts *proxmox.Facts, err error) *proxmox.Snapshot {
	var cluster *proxmox.Cluster
	last := s.latest.Last
	if s.tracker.Record(proxmox.PartStatus, err) {
		if s.poller != nil {
			s.poller.Merge(facts)
		}
		facts.Name = cmp.Or(facts.Name, s.clusterName(last))
		facts.SettleMembers()
		s.samples.dropStale(facts)
		s.lastHA = cmp.Or(facts.HAFacts, s.lastHA)
		cluster = facts.Normalize(last, s.lastHA)
		cluster.MarkEssential(s.samples.options.EssentialTag)
		backup.Judge(facts, last, s.samples.options)
		if cluster.StorageConfigs != nil {
			s.lastStorages = cluster.StorageConfigs
		}
	}
	if s.poller != nil {
		s.poller.Follow(cluster)
	}
	s.latest = s.newSnapshot(cluster, cmp.Or(cluster, last))
	if err != nil {
		// Without the status there is nothing to attach the other parts to.
		s.latest.Parts.Failed(health.Explain(err))
	}
	return s.latest
}

func (s *Source) clusterName(last *proxmox.Cluster) string {
	if last == nil {
		return s.fallbackName
	}
	return last.Name
}

func (s *Source) newSnapshot(cluster, last *proxmox.Cluster) *proxmox.Snapshot {
	return &proxmox.Snapshot{
		Name: cmp.Or(s.name, s.clusterName(last)), Cluster: cluster, Last: last,
		Parts: s.tracker.Parts(), Skipped: s.tracker.SkippedParts(), Pending: s.tracker.PendingParts(),
	}
}
