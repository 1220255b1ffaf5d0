package watch

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

const (
	maxPause = 10 * time.Second
	// maxThrottled is how long a server may answer "try again" before the part is down.
	maxThrottled = 10 * time.Second
)

// fail records an error, and says how long to wait.
func (w *watcher) fail(ctx context.Context, err error) time.Duration {
	failure := health.Explain(err)
	if failure.Status == http.StatusTooManyRequests {
		return w.throttled(failure)
	}
	// After an outage the old version may be from a history that was rolled back.
	w.version, w.throttledSince = "", time.Time{}

	switch {
	case w.notInstalled(ctx, err):
		w.tracker.Absent(w.Part)
		return w.skip()
	case w.Optional && failure.Status == http.StatusForbidden:
		failure.Fix = fixGrant(failure, w.optionalResources(ctx))
		w.tracker.Record(w.Part, failure)
		return w.skip()
	}
	w.tracker.Record(w.Part, failure)
	if failure.Status == 0 || failure.Status == http.StatusUnauthorized {
		// The credentials or the CA may have been rotated. If they cannot be read, the error stands.
		_ = w.client.connect()
	}
	return max(failure.RetryAfter, w.backOff())
}

// throttled handles a 429, which is routine while a server fills its cache.
func (w *watcher) throttled(failure *health.Error) time.Duration {
	w.throttledSince = cmp.Or(w.throttledSince, time.Now())
	// A server that sheds load should not be asked for a list now.
	w.listDue = cmp.Or(w.listDue, time.Now().Add(periodsBetweenLists*w.period))
	if failure.RetryAfter <= 0 || time.Since(w.throttledSince) >= maxThrottled {
		w.tracker.Record(w.Part, failure)
	}
	return max(failure.RetryAfter, w.backOff())
}

// skip forgets a part that is not to be had, and says when to look again.
func (w *watcher) skip() time.Duration {
	w.Sink.Clear()
	if w.Optional {
		return 2 * w.period // each refusal is a line in the cluster's audit log
	}
	return min(maxPause, w.period)
}

func (w *watcher) backOff() time.Duration {
	w.pause = min(max(2*w.pause, time.Second/2), maxPause, w.period)
	return wait.Jitter(w.pause, 0.2)
}

// notInstalled reports whether err is from a server that lacks a feed which it need not have.
func (w *watcher) notInstalled(ctx context.Context, err error) bool {
	switch health.Status(err) {
	case http.StatusNotFound:
		return w.AddOn || w.Optional
	case http.StatusForbidden:
		return w.AddOn && !w.installed(ctx, w.Feed) // a 403 comes before the 404 of a missing CRD
	}
	return false
}

// installed asks discovery for a feed's API group.
func (w *watcher) installed(ctx context.Context, f store.Feed) bool {
	ctx, cancel := context.WithTimeout(ctx, w.idleTimeout())
	defer cancel()
	defer w.client.batcher.hurry()()
	resp, err := w.client.get(ctx, f, "", nil)
	if err == nil {
		resp.Body.Close()
	}
	return health.Status(err) != http.StatusNotFound
}

// optionalResources leaves out add-ons that are not installed, since kubectl would refuse their names.
func (w *watcher) optionalResources(ctx context.Context) []string {
	var names []string
	for _, f := range w.optionalFeeds {
		if !f.AddOn || f.Part == w.Part || w.installed(ctx, f) {
			names = append(names, f.ResourceName())
		}
	}
	return names
}
