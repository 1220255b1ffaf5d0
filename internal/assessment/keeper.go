package assessment

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/flight"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// An assessment is behind a change by at most its period, the age of its read, and the time that it takes.
// The periods go by the size of the stack and not by how long a run took, so that load does not stretch them.
const (
	period        = 9 * time.Second
	largePeriod   = 40 * time.Second // for more than largeNodes nodes
	largeNodes    = 1000
	loadingPeriod = time.Second // an answer from sources that are loading is soon outdated

	// maxReadAge is how old a scrape's read of Proxmox may be, to spare the assessment one of its own.
	maxReadAge = 3 * time.Second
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

type held struct {
	*Assessment // nil if the run failed
	began       time.Time
	maxReadAge  time.Duration
}

// Demand says how often the assessment is to be renewed.
type Demand struct {
	Wanted  func() bool // a scrape has series that come from it
	Loading func() bool // some source has not loaded yet
}

// Repeat renews the assessment until ctx ends.
func (k *Keeper) Repeat(ctx context.Context, demand Demand) {
	for {
		pause := period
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
	h, ok := k.runs.Do(ctx, func() *held { return k.renew(maxReadAge) })
	if !ok || loading && h.Assessment != nil && h.Small() {
		return loadingPeriod
	}
	return max(h.period()-k.Now().Sub(h.began), loadingPeriod)
}

func (h *held) period() time.Duration {
	if h.Assessment == nil {
		return period
	}
	if _, nodes, _ := h.size(); nodes > largeNodes {
		return largePeriod
	}
	return period
}

// renew must run alone.
func (k *Keeper) renew(readAge time.Duration) (h *held) {
	h = &held{began: k.Now(), maxReadAge: readAge}
	defer func() {
		if cause := recover(); cause != nil {
			k.Logger.Error("The stack could not be assessed, so there is no verdict", "err", cause, "stack", string(debug.Stack()), "fix", "report this bug")
		}
		k.latest.Store(h)
	}()
	var earlier *Assessment
	if last := k.latest.Load(); last != nil {
		earlier = last.Assessment
	}
	h.Assessment = New(k.Read(readAge), k.Options(), earlier)
	return h
}

// Summary returns that of the latest assessment, or nil if there is none or it is stale. It never waits.
func (k *Keeper) Summary() *outage.Summary {
	if h := k.latest.Load(); h != nil && h.Assessment != nil && k.Now().Sub(h.began) < maxLife {
		return h.Summary
	}
	return nil
}

// Get returns the assessment for a person. A small stack is assessed anew, from a read of Proxmox that
// is at most readAge old. Of a large one they get the latest, unless its renewal is overdue.
func (k *Keeper) Get(ctx context.Context, readAge time.Duration) (*Assessment, error) {
	asked := k.Now()
	h := k.latest.Load()
	if h != nil && h.Assessment != nil && !h.Small() && asked.Sub(h.began) < h.period()+2*maxReadAge {
		return h.Assessment, nil
	}
	for {
		h, ok := k.runs.Do(ctx, func() *held { return k.renew(readAge) })
		switch {
		case !ok:
			return nil, ctx.Err()
		case h.Assessment == nil:
			return nil, ErrFailed
		// A run that was under way may have read the sources before what the person wants to see.
		case !h.Small() || !h.began.Before(asked) && h.maxReadAge <= readAge:
			return h.Assessment, nil
		}
	}
}
