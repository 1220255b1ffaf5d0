package health

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// At most maxNotices lost lines or objects are logged in one noticePeriod, so
// that a file of garbage cannot flood the log.
const (
	maxNotices   = 100
	noticePeriod = 24 * time.Hour
)

// Tracker keeps the health of one source's parts and logs each change once. It
// is safe for concurrent use, and ignores parts that it was not given.
type Tracker struct {
	logger *slog.Logger
	now    func() time.Time

	mu           sync.Mutex
	parts        []tracked
	noticed      map[string]bool
	noticedSince time.Time
}

type tracked struct {
	Part
	optional bool
	absent   bool   // not installed, or skipped
	denied   *Error // why it is skipped, unless the source lacks it
	awaited  bool   // a value that it should show has not arrived
	logged   bool   // its failure is in the log, so its recovery should be too
}

// NewTracker returns a Tracker whose parts are down until they succeed.
func NewTracker(logger *slog.Logger, now func() time.Time, parts []Spec) *Tracker {
	t := &Tracker{logger: logger, now: now, noticed: map[string]bool{}}
	for _, spec := range parts {
		t.parts = append(t.parts, tracked{Part: Part{Name: spec.Name, Errors: map[Reason]uint64{}}, optional: spec.Optional})
	}
	return t
}

// Record notes the outcome of reading a part, and reports whether it succeeded.
func (t *Tracker) Record(part string, err error) bool {
	if err != nil {
		t.update(part, func(p *tracked) { t.fail(p, Explain(err)) })
		return false
	}
	t.update(part, func(p *tracked) {
		if p.logged {
			t.logger.Info("Part is up again", "part", part)
		}
		p.Up, p.LastSuccess, p.Failure, p.absent, p.logged = true, t.now(), nil, false, false
	})
	return true
}

// Expire takes down each part that has had no success for maxAge, since its
// reader may be stuck where it cannot report a failure.
func (t *Tracker) Expire(maxAge time.Duration, fix string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.now()
	for i := range t.parts {
		p := &t.parts[i]
		if p.Up && now.Sub(p.LastSuccess) > maxAge {
			t.fail(p, Errorf(Timeout, fix, "no read has succeeded for %v", maxAge))
		}
	}
}

func (t *Tracker) fail(p *tracked, e *Error) {
	if p.optional && e.Reason == Permission {
		t.deny(p, e)
		return
	}
	// One fault often takes several parts down. It gets one line.
	known := slices.ContainsFunc(t.parts, func(other tracked) bool {
		return other.logged && other.Failure.Reason == e.Reason && other.Failure.Fix == e.Fix
	})
	if !known {
		t.logger.Error("Part is down", "part", p.Name, "err", e.Cause, "fix", e.Fix)
		p.logged = true
	}
	p.Up, p.Failure, p.absent = false, e, false
	p.Errors[e.Reason]++
}

// deny logs one line for all the parts that one grant would bring back.
func (t *Tracker) deny(p *tracked, e *Error) {
	if !slices.ContainsFunc(t.parts, func(other tracked) bool { return other.absent && other.denied != nil && other.denied.Fix == e.Fix }) {
		t.logger.Warn("An optional part is skipped", "part", p.Name, "err", e.Cause, "fix", e.Fix)
	}
	p.Up, p.Failure, p.absent, p.logged, p.denied = false, nil, true, false, e
}

// Absent notes that the source lacks a part, or that the reader cannot give it.
func (t *Tracker) Absent(part string) {
	t.update(part, func(p *tracked) {
		p.Up, p.Failure, p.absent, p.logged, p.denied = false, nil, true, false, nil
	})
}

// Skip counts a bad line or object, and logs it once for each key. The key
// should outlast changes of position, as an object's name does.
func (t *Tracker) Skip(part, key, where string, err error) {
	t.notice(part, Skipped, key, "Skipped bad input", "at", where, "err", err.Error())
}

// SetIncomplete notes whether what is shown of a part lacks something that was skipped.
// Unlike the count of Skip, it clears once the input is mended.
func (t *Tracker) SetIncomplete(part string, incomplete bool) {
	t.update(part, func(p *tracked) { p.Incomplete = incomplete })
}

// SetAwaited notes whether a part lacks a value that has just come to be needed. It is then pending, though it is up.
func (t *Tracker) SetAwaited(part string, awaited bool) {
	t.update(part, func(p *tracked) { p.awaited = awaited })
}

// Miss counts a failed lookup that leaves the rest of its part up, and logs it
// once for each key.
func (t *Tracker) Miss(part, key string, e *Error) {
	t.notice(part, e.Reason, key, "Lookup failed", "err", e.Cause, "fix", e.Fix)
}

// Warn logs once for each key, and counts against no part.
func (t *Tracker) Warn(key, msg string, attrs ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.warnOnce(key, msg, attrs)
}

func (t *Tracker) notice(part string, reason Reason, key, msg string, attrs ...any) {
	t.update(part, func(p *tracked) {
		p.Errors[reason]++
		t.warnOnce(part+" "+key, msg, append([]any{"part", part}, attrs...))
	})
}

func (t *Tracker) warnOnce(key, msg string, attrs []any) {
	now := t.now()
	if len(t.noticed) >= maxNotices && now.Sub(t.noticedSince) > noticePeriod {
		clear(t.noticed)
	}
	if len(t.noticed) == 0 {
		t.noticedSince = now
	}
	if t.noticed[key] || len(t.noticed) >= maxNotices {
		return
	}
	t.noticed[key] = true
	t.logger.Warn(msg, attrs...)
}

// Parts returns a copy of the current state.
func (t *Tracker) Parts() Parts {
	t.mu.Lock()
	defer t.mu.Unlock()
	parts := make(Parts, 0, len(t.parts))
	for _, p := range t.parts {
		if !p.absent && (!p.optional || p.tried()) {
			p.Errors = maps.Clone(p.Errors)
			parts = append(parts, p.Part)
		}
	}
	return parts
}

// SkippedParts returns the optional parts that are not read.
func (t *Tracker) SkippedParts() SkippedParts {
	t.mu.Lock()
	defer t.mu.Unlock()
	var parts SkippedParts
	for _, p := range t.parts {
		if p.optional && p.absent {
			parts = append(parts, SkippedPart{Name: p.Name, Denied: p.denied})
		}
	}
	return parts
}

// PendingParts returns the optional parts that have not been tried yet, which Parts and SkippedParts leave out.
// It also returns the parts that are up and awaited.
func (t *Tracker) PendingParts() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var names []string
	for i := range t.parts {
		if p := &t.parts[i]; p.optional && !p.tried() || p.Up && p.awaited {
			names = append(names, p.Name)
		}
	}
	return names
}

// Untried returns the number of parts with no outcome yet.
func (t *Tracker) Untried() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := 0
	for i := range t.parts {
		if !t.parts[i].tried() {
			n++
		}
	}
	return n
}

func (p *tracked) tried() bool { return p.Up || p.absent || p.Failure != nil }

func (t *Tracker) update(part string, change func(*tracked)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.parts {
		if t.parts[i].Name == part {
			change(&t.parts[i])
		}
	}
}
