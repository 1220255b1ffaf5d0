package api

import (
	"context"
	"errors"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// errNotWanted ends a call whose object has gone since it was scheduled.
var errNotWanted = errors.New("the lookup is no longer wanted")

// lookup is one row for one object. It is a poll.Task. The reader's mu guards it.
type lookup[O any] struct {
	job    poll.Job
	row    *row[O]
	object *object[O]
	value  value[O]

	wanted        bool // at the last read
	state         lookupState
	incomplete    bool   // the value lacks skipped input
	digest        digest // of the file that the value is from, if all of it is
	failure       *health.Error
	fetched       time.Time // zero if there is no value
	triedRevision uint64
	call          *call // the one under way, whose goroutine alone uses it
}

// call is what Call leaves for Done. It is apart, since there are three lookups for each guest.
type call struct {
	endpoint   endpoint
	revision   uint64
	guest      *proxmox.Guest // nil if the lookup is not for one
	store      func()
	incomplete bool
	digest     digest
}

// Call implements poll.Task.
func (l *lookup[O]) Call(ctx context.Context) error {
	r := l.object.reader
	r.mu.Lock()
	q := request{endpoint: r.current, reader: r, part: l.row.name, cluster: r.cluster}
	wanted := l.wanted && q.cluster != nil
	if wanted {
		q.host, q.guest = q.cluster.Host(l.object.host), q.cluster.Guest(l.object.vmid)
	}
	c := &call{endpoint: q.endpoint, revision: l.object.revision, guest: q.guest}
	l.call = c
	q.incomplete, q.digest = &c.incomplete, &c.digest
	r.mu.Unlock()
	if !wanted {
		return errNotWanted
	}
	var err error
	c.store, err = l.value.fetch(ctx, q)
	return err
}

// Done implements poll.Task.
func (l *lookup[O]) Done(ctx context.Context, err error) poll.Outcome {
	r, c := l.object.reader, l.call
	l.call = nil
	if errors.Is(err, errNotWanted) || err != nil && (r.endpointFailed(ctx, c.endpoint, err) || r.guestLeft(ctx, c.guest, err)) {
		return poll.Repeat
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		c.store()
		l.incomplete = c.incomplete
		if l.row.unlocks && l.state != working {
			r.unlocked++
		}
		l.fetched = r.options.Now()
	}
	l.triedRevision = c.revision
	l.record(err)
	l.noteDigest(c.digest)

	switch {
	case l.failure == nil:
		return poll.Succeeded
	case l.failure.Reason == health.Permission:
		return poll.Denied
	case l.failure.Reason == health.Timeout:
		return poll.TimedOut
	case l.failure.Status >= statusProxyFailed:
		return poll.TargetDown // each call to a dying host holds a worker for up to 30 s
	}
	return poll.Failed
}

// Skip implements poll.Task.
func (l *lookup[O]) Skip(cause error) {
	l.object.reader.mu.Lock()
	defer l.object.reader.mu.Unlock()
	l.triedRevision = l.object.revision
	l.record(cause)
	l.noteDigest(digest{})
}

func (l *lookup[O]) record(err error) {
	state := working
	l.failure = nil
	if unsupported(err) {
		state = lacking
	} else if err != nil {
		state, l.failure = failed, health.Explain(err)
		l.row.lastFailure = l.failure
		if l.failure.Reason == health.Permission {
			state, l.row.lastDenial = denied, l.failure
		}
	}
	if l.wanted {
		l.row.count[l.state]--
		l.row.count[state]++
	}
	l.state = state
	if l.row.unlocks {
		select {
		case l.object.reader.unlockTried <- struct{}{}:
		default:
		}
	}
	l.object.reader.report(l.row.name, l.object.host, l.failure)
}

// stands reports whether the value may be shown.
func (l *lookup[O]) stands(online bool, now time.Time) bool {
	if l.row.keep == identity {
		return !l.fetched.IsZero()
	}
	return l.wanted && online && l.state == working && now.Sub(l.fetched) <= l.row.lifetime
}

// endpointFailed reads the status again after a failure that may not be the
// lookup's own, and reports whether that led away from the endpoint or its token.
func (r *reader) endpointFailed(ctx context.Context, e endpoint, err error) bool {
	if unsupported(err) || !silent(err) && health.Explain(err).Reason != health.Auth {
		return false
	}
	if r.refresh(ctx).Cluster == nil {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current != e
}

// guestLeft reads the status again after a host has refused a call about a guest, and reports whether the guest has
// migrated or been removed since the last read. That is no failure.
func (r *reader) guestLeft(ctx context.Context, asked *proxmox.Guest, err error) bool {
	if asked == nil || !refusedWith(err, "Configuration file") {
		return false
	}
	cluster := r.refresh(ctx).Cluster
	if cluster == nil {
		return false
	}
	now := cluster.Guest(asked.VMID)
	return now == nil || now.Host != asked.Host
}
