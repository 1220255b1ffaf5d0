package assessment

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/flight"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// pace is how often an assessment is renewed. It goes by the size of the stack and not by how long a run took,
// so that load does not stretch it. An answer is behind a change by at most the period and the time of one run.
type pace struct {
	period  time.Duration // from the read behind one assessment to the start of the next
	readAge time.Duration // how old a scrape's read of Proxmox may be, to spare the assessment one of its own
}

const (
	smallPeriod, smallReadAge = 12 * time.Second, 7 * time.Second
	largePeriod, largeReadAge = 50 * time.Second, 20 * time.Second
	largeNodes                = 1000        // a stack with more has the large pace
	loadingPeriod             = time.Second // an answer from sources that are loading is soon outdated

	// runTime is how long a renewal may take before it counts as overdue.
	runTime = 3 * time.Second
	// maxLife ends the answers of an assessment that has not been renewed.
	maxLife = 2 * time.Minute
)

// ErrFailed says that there is no assessment because of a bug, which the log has.
var ErrFailed = errors.New("the stack could not be assessed, which is a bug; the log has the cause")

// Keeper holds the latest assessment. It is safe for concurrent use.
type Keeper struct {
	// Read takes a snapshot, in which a read of Proxmox that is newer than maxAge may stand for a new one.
	Read    func(maxAge time.Duration) *stack.Snapshot
	Options func() check.Options
	Logger  *slog.Logger
	Now     func() time.Time

	runs   flight.Group[*held]
	latest atomic.Pointer[held]
}

// held is the result of one run.
type held struct {
	assessment *Assessment     // nil if the run failed, or only the summary is kept
	summary    *outage.Summary // nil if the run failed
	small      bool
	pace       pace

	began      time.Time
	read       time.Time // when the oldest read of Proxmox behind it was made; at the latest, when it began
	maxReadAge time.Duration
}

// last returns the latest result, which is an empty one if there is none.
func (k *Keeper) last() *held {
	return cmp.Or(k.latest.Load(), &held{small: true, pace: pace{smallPeriod, smallReadAge}})
}

// Demand says how often the assessment is to be renewed.
type Demand struct {
	Wanted  func() bool // a scrape has series that come from it
	Loading func() bool // some source has not loaded yet
}

// Repeat renews the assessment until ctx ends.
func (k *Keeper) Repeat(ctx context.Context, demand Demand) {
	for {
		pause := smallPeriod
		if demand.Wanted() {
			pause = k.renewAndPause(ctx, demand.Loading())
		} else {
			k.latest.Store(nil) // what was accepted before a reload must not last
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// renewAndPause returns how long it is until the next renewal.
func (k *Keeper) renewAndPause(ctx context.Context, loading bool) time.Duration {
	h, ok := k.runs.Do(ctx, func() *held { return k.renew(k.last().pace.readAge) })
	if !ok || loading && h.small {
		return loadingPeriod
	}
	return max(h.pace.period-k.Now().Sub(h.read), loadingPeriod)
}

// renew must run alone.
func (k *Keeper) renew(readAge time.Duration) (h *held) {
	h = &held{pace: pace{smallPeriod, smallReadAge}, began: k.Now(), read: k.Now(), maxReadAge: readAge}
	defer func() {
		if cause := recover(); cause != nil {
			k.Logger.Error("The stack could not be assessed, so there is no verdict", "err", cause, "stack", string(debug.Stack()), "fix", "report this bug")
			k.latest.Store(h)
		}
	}()
	a := New(k.Read(readAge), k.Options(), k.last().assessment)
	h.assessment = a
	h.summary = a.Summary
	h.small = a.Small()
	_, nodes, pods := a.size()
	if nodes > largeNodes {
		h.pace = pace{largePeriod, largeReadAge}
	}
	for _, source := range a.Snapshot.Proxmox {
		for _, part := range source.Parts {
			if part.Name == proxmox.PartStatus && part.Up && part.LastSuccess.Before(h.read) {
				h.read = part.LastSuccess
			}
		}
	}
	kept := *h
	if pods == 0 {
		kept.assessment = nil // it is quickly made anew, and would keep a copy of every guest alive
	}
	k.latest.Store(&kept)
	return h
}

// Summary returns that of the latest assessment, or nil if there is none or it is stale. It never waits.
func (k *Keeper) Summary() *outage.Summary {
	if h := k.last(); k.Now().Sub(h.began) < maxLife {
		return h.summary
	}
	return nil
}

// Get returns the assessment for a person. A small stack is assessed anew, from a read of Proxmox that
// is at most readAge old. Of a large one they get an answer that is as recent as a scrape's.
func (k *Keeper) Get(ctx context.Context, readAge time.Duration) (*Assessment, error) {
	asked := k.Now()
	if h := k.last(); !h.small && h.summary != nil {
		if h.assessment != nil && asked.Sub(h.read) < h.pace.period+runTime {
			return h.assessment, nil
		}
		readAge = h.pace.period
	}
	for {
		h, ok := k.runs.Do(ctx, func() *held { return k.renew(readAge) })
		switch {
		case !ok:
			return nil, ctx.Err()
		case h.assessment == nil:
			return nil, ErrFailed
		// A run that was under way may have read the sources before what the person wants to see.
		case !h.small || !h.began.Before(asked) && h.maxReadAge <= readAge:
			return h.assessment, nil
		}
	}
}
