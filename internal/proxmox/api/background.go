package api

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const (
	// A host has three API workers, shared with the web UI. The background makes
	// one call at a time; its burst loads a small cluster at once.
	callsPerSecond = 20
	callBurst      = 50

	lookupTimeout = 10 * time.Second
	exportTimeout = 30 * time.Second // Proxmox asks each host in turn
	silentPause   = time.Minute      // for a host that did not answer
	idlePause     = 2 * time.Second
	// Without scrapes, the background reads the status itself this often, to
	// learn which hosts are online.
	statusPeriod = 70 * time.Second
)

// Run makes the first read, then the background lookups, until ctx ends.
func (r *Reader) Run(ctx context.Context) {
	defer r.client.CloseIdleConnections()
	limiter := rate.NewLimiter(callsPerSecond, callBurst)
	for ctx.Err() == nil {
		r.mu.Lock()
		unread := r.options.Now().Sub(r.lastRead) > statusPeriod
		r.mu.Unlock()
		if unread {
			r.Snapshot(ctx)
		}
		if known := r.Known(); !known.Parts.Down(proxmox.PartStatus) && r.runBatch(ctx, limiter, known.Last) {
			continue
		}
		select {
		case <-ctx.Done():
		case <-r.Settled():
		case <-time.After(idlePause):
		}
	}
}

// runBatch makes the lookups that are most due, and reports whether there were any.
func (r *Reader) runBatch(ctx context.Context, limiter *rate.Limiter, cluster *proxmox.Cluster) bool {
	var likely func(*proxmox.Guest) bool
	batch := r.plan(cluster, func(g *proxmox.Guest) bool {
		if likely == nil {
			likely = r.likely()
		}
		return likely(g)
	})
	var done []*lookup
	for _, l := range batch {
		if limiter.Wait(ctx) != nil || !r.run(ctx, l) {
			break
		}
		done = append(done, l)
	}
	r.report(done)
	return len(done) > 0
}

// run makes one lookup. It returns false if the fault lay with the endpoint,
// in which case the lookup stays due and its last value stands.
func (r *Reader) run(ctx context.Context, l *lookup) bool {
	r.mu.Lock()
	e, hostName, host := r.current, l.host, r.cache.hosts[l.host]
	offline := hostName != "" && !r.cache.online(hostName)
	var err error
	if host != nil && r.options.Now().Before(host.silentUntil) {
		err = host.silence
	}
	r.mu.Unlock()
	if offline {
		return true
	}

	var store func()
	if err == nil {
		timeout := lookupTimeout
		if l.part == proxmox.PartMetrics {
			timeout = exportTimeout
		}
		call, cancel := context.WithTimeout(ctx, timeout)
		store, err = l.fetch(call, e, hostName)
		cancel()
		if err != nil && r.endpointFailed(ctx, e, err) {
			return false
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	l.tried, l.outdated, l.failure = r.options.Now(), l.host != hostName, nil
	switch l.unsupported = unsupported(err) && l.part != proxmox.PartConfig; {
	case err == nil:
		store()
	case !l.unsupported:
		l.failure = health.Explain(err)
		// Each call to a dying host holds a worker for up to 30 s.
		if host != nil && store != nil && (l.failure.Reason == health.Timeout || health.Status(err) >= 595) {
			host.silentUntil, host.silence = l.tried.Add(silentPause), l.failure
		}
	}
	return true
}

// endpointFailed reads the status again after a failure that may not be the
// lookup's own, and reports whether that led away from the endpoint or its token.
func (r *Reader) endpointFailed(ctx context.Context, e endpoint, err error) bool {
	if !silent(err) && health.Explain(err).Reason != health.Auth {
		return false
	}
	if ctx.Err() != nil || r.Snapshot(ctx).Cluster == nil {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current != e
}

// report brings the health of the background's parts up to date. A part stays
// up while some of its lookups work, since one host costs only its own series.
func (r *Reader) report(done []*lookup) {
	if len(done) == 0 && r.tracker.Untried() == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	exists, works := map[string]bool{}, map[string]bool{}
	for l := range r.lookups {
		exists[l.part] = true
		works[l.part] = works[l.part] || !l.tried.IsZero() && l.failure == nil && !l.unsupported
	}
	for _, l := range done {
		switch {
		case l.tried.IsZero():
		case l == &r.cache.permissions:
			if l.failure != nil {
				r.cache.privileges = privileges{} // the next read asks, and says what is wrong
			}
		case l.failure != nil && works[l.part] && l.failure.Reason != health.Permission:
			r.tracker.Miss(l.part, l.host+string(l.failure.Reason), l.failure)
		case l.failure != nil:
			r.tracker.Record(l.part, l.failure)
		case works[l.part]:
			r.tracker.Record(l.part, nil)
		default:
			r.tracker.Absent(l.part)
		}
	}
	for _, part := range []string{proxmox.PartConfig, proxmox.PartSnapshots} {
		if !exists[part] {
			r.tracker.Record(part, nil) // there are no guests to look up
		}
	}
}

// Progress counts the lookups that have not been tried once.
func (r *Reader) Progress() health.Progress {
	progress := health.Progress{Tried: r.Tried()}
	if !progress.Tried || r.tracker.Parts().Down(proxmox.PartStatus) {
		return progress
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for l := range r.lookups {
		if l.tried.IsZero() {
			progress.Pending++
		}
	}
	progress.Pending = max(progress.Pending, r.tracker.Untried())
	return progress
}
