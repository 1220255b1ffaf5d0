package poll

import "time"

const (
	targetPause = time.Minute
	// A target is paused once this many kinds of quick job have timed out on it,
	// with no success between. Fewer may be the fault of one object.
	kindsToPause = 3
)

// trouble is what has gone wrong at a target since its last success.
type trouble struct {
	slowKinds   map[string]bool // those with a call that took long; true if it timed out
	pausedUntil time.Time
	cause       error
}

// targets holds those that are in trouble.
type targets map[string]*trouble

func (ts targets) of(name string) *trouble {
	if ts[name] == nil {
		ts[name] = &trouble{slowKinds: map[string]bool{}}
	}
	return ts[name]
}

// suspect puts the target's jobs of this kind behind all others, so that a
// target that hangs is soon found out.
func (ts targets) suspect(o Offer) {
	if o.Target != "" && !ts.suspected(o) {
		ts.of(o.Target).slowKinds[o.Job.Kind] = false
	}
}

func (ts targets) suspected(o Offer) bool {
	t := ts[o.Target]
	if t == nil {
		return false
	}
	_, slow := t.slowKinds[o.Job.Kind]
	return slow
}

// paused returns why the target is left alone, or nil.
func (ts targets) paused(name string, now time.Time) error {
	if t := ts[name]; t != nil && now.Before(t.pausedUntil) {
		return t.cause
	}
	return nil
}

func (ts targets) record(o Offer, outcome Outcome, err error, now time.Time) {
	if o.Target == "" {
		return
	}
	switch {
	case outcome == Succeeded:
		delete(ts, o.Target)
	case outcome == TargetDown:
		ts.of(o.Target).pause(err, now)
	case outcome == TimedOut && o.Job.Lane == Quick:
		t := ts.of(o.Target)
		t.slowKinds[o.Job.Kind] = true
		if t.kindsTimedOut() >= kindsToPause {
			t.pause(err, now)
		}
	}
}

func (t *trouble) pause(cause error, now time.Time) {
	t.pausedUntil, t.cause = now.Add(targetPause), cause
}

func (t *trouble) kindsTimedOut() int {
	n := 0
	for _, timedOut := range t.slowKinds {
		if timedOut {
			n++
		}
	}
	return n
}
