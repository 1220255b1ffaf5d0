package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
)

// lifetimes is how many periods a value outlives its lookup.
const lifetimes = 5

const (
	// listTimeout is for a listing, which can take minutes on spinning disks.
	listTimeout = 10 * time.Minute
	// listRest is how long no listing starts after one has timed out, since the server may still be at it.
	listRest = 5 * time.Minute
)

// row says how to look up a T.
type row[T any] struct {
	Part  string
	Every time.Duration
	// Lane is slow for a listing, which reads a datastore's disks. So only one listing runs at a time.
	Lane poll.Lane
	Rank int // lookups that are due go from the lowest
	// Fetch makes the calls, one after another. It must not change last, which is its previous good result.
	Fetch func(ctx context.Context, q *request, last T) (T, error)
	// Stored, if set, is called after each good result, with the source's lock held.
	Stored func(previous T)
}

// request is what a Fetch works with.
type request struct {
	rest.Endpoint
	token      token
	part       string
	tracker    *health.Tracker
	now        time.Time
	status     status // as last read
	incomplete bool   // the result lacks a skipped row
}

func getRows[T any](ctx context.Context, q *request, path string, take func(*T) error) error {
	skip := func(key, where string, err error) {
		q.incomplete = true
		q.tracker.Skip(q.part, key, where, err)
	}
	return rest.Rows(ctx, q.Endpoint, rest.List{Path: path, Skip: skip}, take)
}

// lookupState is what every lookup has, whatever its value. The source's mu guards it.
type lookupState struct {
	job      poll.Job
	part     string
	every    time.Duration
	rank     int
	revision uint64 // grows when the value has probably changed

	tried        bool
	failure      *health.Error // of the last try
	readAt       time.Time     // when the last good try started
	readRevision uint64        // as it was then
	incomplete   bool
}

func (l *lookupState) works() bool { return l.tried && l.failure == nil }

func (l *lookupState) expired(now time.Time) bool { return now.Sub(l.readAt) > lifetimes*l.every }

// stands reports whether the value may be shown.
func (l *lookupState) stands(now time.Time) bool { return l.works() && !l.expired(now) }

// lookup is a row in use. It is a poll.Task.
type lookup[T any] struct {
	lookupState
	source *Source
	fetch  func(context.Context, *request, T) (T, error)
	stored func(T)
	value  T
	store  func() // what Call leaves for Done
}

func newLookup[T any](s *Source, r row[T]) *lookup[T] {
	l := &lookup[T]{source: s, fetch: r.Fetch, stored: r.Stored}
	l.lookupState = lookupState{job: poll.Job{Task: l, Kind: r.Part, Lane: r.Lane}, part: r.Part, every: r.Every, rank: r.Rank}
	if r.Lane == poll.Slow {
		l.job.Timeout = listTimeout
	}
	return l
}

// Call implements poll.Task.
func (l *lookup[T]) Call(ctx context.Context) error {
	s := l.source
	t, err := s.access.token()
	if err != nil {
		return err
	}
	q := &request{Endpoint: t.endpoint(s.client, s.access.URL), token: t, part: l.part, tracker: s.tracker, now: s.options.Now()}
	s.mu.Lock()
	q.status = s.status.value
	last, revision := l.value, l.revision
	s.mu.Unlock()

	value, err := l.fetch(ctx, q, last)
	l.store = func() {
		l.value = value
		l.readAt, l.readRevision = q.now, revision
		l.incomplete = q.incomplete
		if l.stored != nil {
			l.stored(last)
		}
	}
	return err
}

// Done implements poll.Task.
func (l *lookup[T]) Done(_ context.Context, err error) poll.Outcome {
	s := l.source
	if l.rank == 0 || err != nil { // the others, which are many, bear on no further lookup
		defer s.scheduler.OffersChanged()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	store := l.store
	l.store = nil
	l.tried, l.failure = true, nil
	if err == nil {
		store()
		if !s.tracker.Parts().Down(l.part) || !s.anyFails(l.part) {
			s.tracker.Record(l.part, nil)
		}
		return poll.Succeeded
	}
	l.failure = health.Explain(err)
	s.tracker.Record(l.part, l.failure)
	isListing, timedOut := l.job.Lane == poll.Slow, l.failure.Reason == health.Timeout
	if isListing && timedOut {
		s.restUntil = s.options.Now().Add(listRest)
	}
	if isListing || timedOut {
		return poll.TimedOut // it backs off
	}
	return poll.Failed
}

// Skip implements poll.Task. It is never called, since no lookup has a target.
func (l *lookup[T]) Skip(error) {}

func (s *Source) anyFails(part string) bool {
	for l := range s.wanted {
		if l.part == part && l.failure != nil {
			return true
		}
	}
	return false
}

// parts returns the health of each part, which is down if any of its lookups is. The caller holds s.mu.
func (s *Source) parts(now time.Time) health.Parts {
	failures := map[string]*health.Error{}
	incomplete, untried := map[string]bool{}, map[string]bool{}
	for l := range s.wanted {
		switch {
		case l.failure != nil:
			failures[l.part] = l.failure
		case !l.tried:
			untried[l.part] = true
		case l.expired(now):
			failures[l.part] = health.Errorf(health.Timeout, fixSlow, "no lookup has ended for %v", lifetimes*l.every)
		case l.incomplete:
			incomplete[l.part] = true
		}
	}
	// A part also changes with no lookup of its own: a value expires, or a failing lookup is no longer wanted.
	for _, part := range s.tracker.Parts() {
		s.tracker.SetIncomplete(part.Name, incomplete[part.Name])
		switch failure := failures[part.Name]; {
		case failure != nil && part.Failure == nil:
			s.tracker.Record(part.Name, failure)
		case failure == nil && !part.Up && !untried[part.Name] && s.status.stands(now):
			s.tracker.Record(part.Name, nil)
		}
	}
	if cause := failures[pbs.PartStatus]; cause != nil {
		return s.tracker.Parts().Failed(cause)
	}
	return s.tracker.Parts()
}
