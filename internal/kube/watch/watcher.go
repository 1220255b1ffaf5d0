package watch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

const maxPause = 10 * time.Second

// watcher keeps one sink up to date. It stands in for client-go's Reflector,
// which retries most faults without a word, and so cannot say whether its cache
// is current.
//
// Contact is a complete list, an event, or a watch that the server ends on
// time. Watches are short, so that a quiet cluster has contact too.
type watcher struct {
	store.Feed
	client    *client
	tracker   *health.Tracker
	period    time.Duration // of one watch
	streaming bool          // lists come as streams, not as pages

	version     string        // where to resume; empty if a list is needed
	pause       time.Duration // after the last failure
	lastContact time.Time
}

func (w *watcher) run(ctx context.Context) {
	for {
		pause, err := w.step(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			pause = w.fail(ctx, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// step makes one list or one watch, and says how long to rest.
func (w *watcher) step(ctx context.Context) (time.Duration, error) {
	if w.Polled {
		return w.period / 2, w.list(ctx)
	}
	if w.version == "" {
		return 0, w.list(ctx)
	}

	start := time.Now()
	err := w.watch(ctx)
	switch {
	case health.Status(err) == http.StatusGone:
		w.version = "" // it has expired, which is routine
		return time.Second / 4, nil
	case errors.As(err, new(*health.Error)):
		return 0, err
	case err == nil && time.Since(start) >= w.period*9/10:
		w.contact()
		w.pause = 0
		return 0, nil
	}
	// A load balancer or a restart has cut it. That is no fault if the server answers.
	if err := w.probe(ctx); err != nil {
		return 0, err
	}
	// Its answer does not prove that events get through, though. Only a list does.
	if time.Since(w.lastContact) > w.period {
		w.version = ""
	}
	return w.backOff(), nil
}

func (w *watcher) contact() {
	w.lastContact = time.Now()
	w.tracker.Record(w.Part, nil)
}

// idleTimeout is how long the server may be silent.
func (w *watcher) idleTimeout() time.Duration { return w.period + max(w.period/2, 2*time.Second) }

func (w *watcher) backOff() time.Duration {
	w.pause = min(max(2*w.pause, time.Second/2), maxPause, w.period)
	return wait.Jitter(w.pause, 0.2)
}

// fail records an error, and says how long to wait.
func (w *watcher) fail(ctx context.Context, err error) time.Duration {
	code := health.Status(err)
	// After an outage the old version may be from a history that was rolled back.
	// A server that sheds load, though, should not be asked for a list.
	if code != http.StatusTooManyRequests {
		w.version = ""
	}
	if w.AddOn && (code == http.StatusNotFound || code == http.StatusForbidden && !w.installed(ctx)) {
		w.tracker.Absent(w.Part)
		w.Sink.Clear()
		return min(maxPause, w.period)
	}
	if code == 0 || code == http.StatusUnauthorized {
		// The credentials or the CA may have been rotated. If they cannot be read, the error stands.
		_ = w.client.connect()
	}
	w.tracker.Record(w.Part, err)
	return max(health.Explain(err).RetryAfter, w.backOff())
}

// installed asks discovery, since a 403 comes before the 404 of a missing CRD.
func (w *watcher) installed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, w.idleTimeout())
	defer cancel()
	resp, err := w.client.get(ctx, w.Feed, w.GroupPath(), nil)
	if err == nil {
		resp.Body.Close()
	}
	return health.Status(err) != http.StatusNotFound
}

func (w *watcher) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, min(w.idleTimeout(), maxPause))
	defer cancel()
	_, err := w.page(ctx, url.Values{"limit": {"1"}}, &bytes.Buffer{}, func(store.Object) {})
	return err
}

// watch applies events until the server ends the watch.
func (w *watcher) watch(ctx context.Context) error {
	query := url.Values{"resourceVersion": {w.version}, "timeoutSeconds": {strconv.Itoa(int(w.period.Seconds()))}}
	return w.stream(ctx, query, w.idleTimeout(), func(meta *metav1.ObjectMeta) bool {
		w.version = meta.ResourceVersion
		w.contact()
		return true
	})
}

// stream applies the events of one watch, and tells each to applied, until that
// returns false or the server ends it or is silent for too long.
func (w *watcher) stream(ctx context.Context, query url.Values, idleTimeout time.Duration, applied func(*metav1.ObjectMeta) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(idleTimeout, func() {
		cancel(health.Errorf(health.Timeout, "check the API server, and any proxy or load balancer in front of it",
			"the API server has sent nothing for %v", idleTimeout))
	})
	defer silence.Stop()

	query.Set("watch", "true")
	query.Set("allowWatchBookmarks", "true")
	resp, err := w.client.getFeed(ctx, w.Feed, query)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer resp.Body.Close()

	for events := newEventStream(resp.Body, isProtobuf(resp)); ; {
		kind, o, err := events.next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return cmp.Or(context.Cause(ctx), err)
		}
		silence.Reset(idleTimeout)

		var meta *metav1.ObjectMeta
		switch kind {
		case "ADDED", "MODIFIED":
			meta = w.put(o)
		case "DELETED":
			meta = o.Meta()
			w.Sink.Remove(store.Key{Namespace: meta.Namespace, Name: meta.Name})
		case "BOOKMARK":
			meta = o.Meta()
		case "ERROR":
			return explainStatus(w.Feed, o, 0)
		default:
			return malformed(errors.New("it is not a watch event"))
		}
		if !applied(meta) {
			return nil
		}
	}
}

func (w *watcher) put(o store.Object) *metav1.ObjectMeta {
	meta, err := w.Sink.Put(o)
	if err != nil {
		name := store.Key{Namespace: meta.Namespace, Name: meta.Name}.String()
		w.tracker.Skip(w.Part, name, w.Kind+" "+name, err)
	}
	return meta
}
