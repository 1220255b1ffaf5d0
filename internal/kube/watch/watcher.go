package watch

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

// periodsBetweenLists spaces the lists that only make sure of a resumed watch.
const periodsBetweenLists = 10

// timing derives every interval from the length of one watch.
type timing struct{ period time.Duration }

// newTiming restarts watches often enough to notice staleness within maxStaleness.
func newTiming(maxStaleness time.Duration) timing {
	return timing{min(max(maxStaleness/4, time.Second), 30*time.Second).Truncate(time.Second)}
}

// idleTimeout is how long the server may be silent.
func (t timing) idleTimeout() time.Duration { return t.period + max(t.period/2, 2*time.Second) }

// maxAge is how long a success keeps a part up: one watch and one probe.
func (t timing) maxAge() time.Duration { return 2 * t.idleTimeout() }

// watcher keeps one sink up to date. It replaces client-go's Reflector, which
// retries most faults silently, and so cannot say whether its cache is current.
//
// Only two things are a success: a complete list, and a watch that worked
// followed by a probe. A watch alone proves nothing, since the API server serves
// it from a cache, also when etcd is dead or has been restored from a backup.
type watcher struct {
	store.Feed
	timing
	client        *client
	tracker       *health.Tracker
	optionalFeeds []store.Feed  // of the whole source, which one grant should cover
	largePage     chan struct{} // see pageBody
	streaming     bool          // lists come as streams, not as pages

	version      string    // where to resume; empty if a list is needed
	storeVersion string    // etcd's, at the last list or probe
	listDue      time.Time // zero unless the watch has had a gap since the last list
	nextCutList  time.Time // the earliest that a cut watch may cause a list

	lastSuccess    time.Time
	throttledSince time.Time     // zero unless the last failures were 429s
	pause          time.Duration // after the last failure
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

// step makes one list, or one watch and its probe, and says how long to wait.
func (w *watcher) step(ctx context.Context) (time.Duration, error) {
	if w.Polled {
		return w.period / 2, w.list(ctx)
	}
	if w.version == "" || !w.listDue.IsZero() && !time.Now().Before(w.listDue) {
		w.version = ""
		return 0, w.list(ctx)
	}

	start, startVersion := time.Now(), w.version
	err := w.watch(ctx)
	if health.Status(err) == http.StatusGone {
		w.version = "" // it has expired, which is routine
		return time.Second / 4, nil
	}
	if errors.As(err, new(*health.Error)) && health.Explain(err).Reason != health.Unreachable {
		return 0, err
	}
	took := time.Since(start)
	complete := err == nil && took >= w.period*9/10
	delivered := complete || w.version != startVersion

	rolledBack, err := w.probe(ctx)
	switch {
	case err != nil:
		return 0, err
	case rolledBack:
		w.version = ""
	case delivered:
		w.succeed()
	case time.Since(w.lastSuccess) > w.period:
		w.version = "" // the server answers, but only a list can show what a watch has not brought
	}
	if complete && took < w.idleTimeout() && !rolledBack {
		w.pause = 0
		return 0, nil
	}
	w.listAfterCut()
	if took >= w.period/10 && delivered {
		w.pause = 0
	}
	return w.backOff(), nil
}

// listAfterCut is for a server that came back with another history, which has
// already passed our version. A proxy that cuts every watch must not cause a list each time.
func (w *watcher) listAfterCut() {
	if !w.listDue.IsZero() {
		return
	}
	w.listDue = time.Now()
	if w.nextCutList.After(w.listDue) {
		w.listDue = w.nextCutList
	}
	w.nextCutList = w.listDue.Add(periodsBetweenLists * w.period)
}

func (w *watcher) succeed() {
	w.lastSuccess, w.throttledSince = time.Now(), time.Time{}
	w.tracker.Record(w.Part, nil)
}

// watch applies events until the server ends the watch, or should long have done so.
func (w *watcher) watch(ctx context.Context) error {
	start := time.Now()
	query := url.Values{"resourceVersion": {w.version}, "timeoutSeconds": {strconv.Itoa(int(w.period.Seconds()))}}
	return w.stream(ctx, query, w.idleTimeout(), func(meta *metav1.ObjectMeta) bool {
		w.version = meta.ResourceVersion
		return time.Since(start) < w.idleTimeout()
	})
}

// probe lists one object, which the server cannot do without etcd, and reports
// whether etcd's version has gone back. It has no selector, so that nothing is searched.
func (w *watcher) probe(ctx context.Context) (rolledBack bool, err error) {
	meta, err := w.page(ctx, min(w.idleTimeout(), pageTimeout), url.Values{"limit": {"1"}}, &bytes.Buffer{}, func(store.Object) {})
	if err != nil {
		return false, err
	}
	rolledBack = isOlder(meta.ResourceVersion, w.version) || isOlder(meta.ResourceVersion, w.storeVersion)
	w.storeVersion = meta.ResourceVersion
	return rolledBack, nil
}

func isOlder(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
