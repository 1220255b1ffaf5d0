package poll

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxCalls = 2

	// slowAfter is when a call stops holding up the quick lane.
	slowAfter = time.Second
	// reserveWait is how long Reserve waits before it interrupts a call.
	reserveWait = 250 * time.Millisecond
	idlePause   = 2 * time.Second
	// maxIdle is how long an offer can go unseen that came without OffersChanged.
	maxIdle = time.Minute
)

// Scheduler runs the jobs that are offered to it. It is safe for concurrent use.
type Scheduler struct {
	offers      iter.Seq[Offer]
	now         func() time.Time
	slots       chan struct{} // holds one element for each call under way
	wake        chan struct{}
	queuesStale atomic.Bool
	pace        pace

	mu      sync.Mutex
	queues  [lanes][]Offer
	nextDue time.Time // no job is due before this
	calls   []*call   // oldest first
	targets targets
}

type call struct {
	Offer
	lane        Lane
	cancel      context.CancelFunc
	overdue     bool      // it has taken longer than slowAfter
	returned    time.Time // zero until only Task.Done is left
	interrupted bool
}

// New returns a Scheduler. It ranges over offers whenever it looks for work, with its
// lock held. The clock decides when jobs are due; timeouts and the pace take real time.
func New(offers iter.Seq[Offer], now func() time.Time) *Scheduler {
	return &Scheduler{
		offers: offers, now: now, slots: make(chan struct{}, maxCalls), wake: make(chan struct{}, 1), pace: newPace(), targets: targets{},
	}
}

// OffersChanged makes the scheduler look at the offers again. It takes no lock.
func (s *Scheduler) OffersChanged() {
	s.queuesStale.Store(true)
	s.signal()
}

func (s *Scheduler) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run makes calls until ctx ends, and then waits for those under way.
func (s *Scheduler) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	idle := time.NewTicker(idlePause)
	defer idle.Stop()
	s.queuesStale.Store(true)
	for ctx.Err() == nil {
		if s.startCall(ctx, &running) {
			s.pace.started(ctx)
			continue
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-idle.C:
			if s.mayBeDue() {
				s.queuesStale.Store(true)
			}
		}
	}
}

// Reserve takes one of the two slots for calls of the caller's own, ahead of any
// job. If jobs hold both for long, one is interrupted and moves to the slow lane.
func (s *Scheduler) Reserve(ctx context.Context) (release func(), err error) {
	for {
		select {
		case s.slots <- struct{}{}:
			return s.release, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(reserveWait):
			s.interrupt()
		}
	}
}

func (s *Scheduler) release() {
	<-s.slots
	s.signal()
}

func (s *Scheduler) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range slices.Backward(s.calls) {
		if c.lane == Quick && c.returned.IsZero() {
			c.interrupted = true
			c.cancel()
			return
		}
	}
}

// startCall reports whether a job was due, and had a free lane and slot.
func (s *Scheduler) startCall(ctx context.Context, running *sync.WaitGroup) bool {
	select {
	case s.slots <- struct{}{}:
	default:
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lane := range s.lanesInTurn() {
		if slices.ContainsFunc(s.calls, func(c *call) bool { return c.lane == lane && (lane == Slow || !c.overdue) }) {
			continue
		}
		if o, ok := s.next(lane); ok {
			callCtx, cancel := context.WithTimeout(ctx, o.Job.timeout())
			c := &call{Offer: o, lane: lane, cancel: cancel}
			o.Job.running = true
			s.calls = append(s.calls, c)
			running.Go(func() { s.finish(ctx, c, s.call(callCtx, c)) })
			return true
		}
	}
	<-s.slots
	return false
}

func (s *Scheduler) call(ctx context.Context, c *call) error {
	defer s.release()
	defer c.cancel()
	timer := time.AfterFunc(slowAfter, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.overdue = true
		s.targets.suspect(c.Offer)
		s.OffersChanged()
	})
	// The clock is read first: if it jumps forward during the call, the result counts as from before the jump.
	startByClock, start := s.now(), time.Now()
	err := c.Job.Task.Call(ctx)
	timer.Stop()
	took := time.Since(start)
	s.pace.ended(took, err)

	s.mu.Lock()
	defer s.mu.Unlock()
	c.returned = startByClock.Add(took)
	c.interrupted = c.interrupted && err != nil
	return err
}

func (s *Scheduler) finish(ctx context.Context, c *call, err error) {
	outcome := Repeat
	if !c.interrupted && ctx.Err() == nil {
		outcome = c.Job.Task.Done(ctx, err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = slices.DeleteFunc(s.calls, func(other *call) bool { return other == c })
	c.Job.running = false
	s.nextDue = time.Time{}
	if c.interrupted {
		c.Job.demoted = true
	} else if outcome == Succeeded && !c.overdue {
		c.Job.demoted = false
	}
	if outcome == Repeat {
		s.OffersChanged()
		return
	}
	c.record(outcome, c.returned)
	s.targets.record(c.Offer, outcome, err, c.returned)
	s.signal()
}
