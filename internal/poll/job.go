// Package poll repeats calls in the background, gently enough for small servers.
//
// There is a quick and a slow lane, each for one call at a time, and never more
// than two calls in all, the caller's own included. A call that is slow, or a
// server that is gone, costs the other jobs little.
package poll

import (
	"context"
	"time"
)

// Lane says how long a job's call usually takes.
type Lane uint8

// The lanes.
const (
	Quick Lane = iota // well under a second
	Slow
	lanes
)

const (
	quickTimeout = 10 * time.Second
	slowTimeout  = 30 * time.Second

	retryPause = 30 * time.Second
	maxBackoff = 5 * time.Minute
)

// Outcome is how a call ended. It decides when the job is due again.
type Outcome uint8

// The outcomes of a call.
const (
	Succeeded  Outcome = iota
	Failed             // it is soon tried again
	Denied             // it is tried again later, as many jobs may be denied alike
	TimedOut           // it backs off, in the slow lane
	TargetDown         // every job of its target pauses
	Repeat             // the fault was not the job's, so it stays due
)

// Task is the work of a job.
type Task interface {
	// Call makes the call.
	Call(ctx context.Context) error
	// Done takes the result of Call. It may use Scheduler.Reserve.
	Done(ctx context.Context, err error) Outcome
	// Skip stands in for both while the target is paused. It must not block.
	Skip(cause error)
}

// Job is a call that is repeated. It must not be changed once it is offered.
type Job struct {
	Task    Task
	Kind    string        // shared by the jobs that ask different objects the same
	Timeout time.Duration // 0 for the lane's
	Lane    Lane

	outcome  Outcome
	demoted  bool // to the slow lane, until a call is quick again
	running  bool
	tried    time.Time     // zero until a first call has ended
	revision uint64        // of the offer that was tried
	backoff  time.Duration // after the last timeout
}

// Offer is a job that is wanted at present.
type Offer struct {
	Job    *Job
	Target string // the server that does the work; empty for any
	Every  time.Duration
	// Revision makes the job due at once when it changes.
	Revision uint64
	// Rank orders the jobs that are due, lowest first. Those of rank 0 get only
	// a third of the calls while others wait.
	Rank int
}

// wait returns how long it is until the job is due.
func (o Offer) wait(now time.Time) time.Duration {
	j, period := o.Job, o.Every
	if j.tried.IsZero() || j.revision != o.Revision {
		return 0
	}
	switch j.outcome {
	case Failed, TargetDown:
		period = min(period, retryPause)
	case Denied:
		period = min(period, max(period/4, retryPause))
	case TimedOut:
		period = j.backoff
	}
	return period - now.Sub(j.tried)
}

func (j *Job) lane() Lane {
	if j.demoted {
		return Slow
	}
	return j.Lane
}

func (j *Job) timeout() time.Duration {
	if j.lane() == Slow {
		return max(j.Timeout, slowTimeout)
	}
	return max(j.Timeout, quickTimeout)
}

// record notes a try that has ended.
func (o Offer) record(outcome Outcome, now time.Time) {
	j := o.Job
	j.tried, j.revision, j.outcome = now, o.Revision, outcome
	switch outcome {
	case Succeeded:
		j.backoff = 0
	case TimedOut:
		j.backoff = min(max(2*j.backoff, retryPause), max(maxBackoff, o.Every))
		j.demoted = true
	}
}
