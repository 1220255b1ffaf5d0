package watch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

// stream applies the events of one watch, and tells each to applied, until that
// returns false or the server ends it or is silent for too long.
func (w *watcher) stream(ctx context.Context, query url.Values, idleTimeout time.Duration, applied func(*metav1.ObjectMeta) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(idleTimeout, func() {
		cancel(health.Errorf(health.Timeout, fixSlow, "nothing has come for %v", idleTimeout))
	})
	defer silence.Stop()

	query.Set("watch", "true")
	query.Set("allowWatchBookmarks", "true")
	w.addSelector(query)
	answered := w.client.batcher.hurry()
	defer answered()
	resp, err := w.client.get(ctx, w.Feed, w.Resource, query)
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	if w.version != "" { // a list has no version yet, and is in a hurry until it ends
		answered()
	}
	events := newEventStream(resp.Body, isProtobuf(resp.Response))
	for {
		kind, o, err := events.next()
		if errors.Is(err, io.EOF) {
			return context.Cause(ctx)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		silence.Reset(idleTimeout)

		var meta *metav1.ObjectMeta
		switch kind {
		case "ADDED", "MODIFIED":
			meta = w.put(o)
		case "DELETED":
			meta = o.Meta()
			w.Sink.Remove(keyOf(meta))
		case "BOOKMARK":
			meta = o.Meta()
		case "ERROR":
			return explainStatus(w.Feed, o, 0, resp.credential)
		default:
			return malformed(errors.New("it is not a watch event"))
		}
		if !applied(meta) {
			return nil
		}
	}
}

func (w *watcher) addSelector(query url.Values) {
	if w.FieldSelector != "" {
		query.Set("fieldSelector", w.FieldSelector)
	}
}

func (w *watcher) put(o store.Object) *metav1.ObjectMeta {
	meta, err := w.Sink.Put(o)
	if err != nil {
		name := keyOf(meta).String()
		w.tracker.Skip(w.Part, name, w.Kind+" "+name, err)
	}
	return meta
}

func keyOf(meta *metav1.ObjectMeta) store.Key {
	return store.Key{Namespace: meta.Namespace, Name: meta.Name}
}
