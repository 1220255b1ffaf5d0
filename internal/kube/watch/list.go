package watch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

const (
	pageSize    = "500"
	pageTimeout = 30 * time.Second
	// listTimeout is for all pages, or a whole stream. A continue token lasts no longer.
	listTimeout = 5 * time.Minute
	// streamTimePerObject is what each object adds to a stream's time. A list comes
	// much faster than that, and the changes of a busy cluster much slower.
	streamTimePerObject = 2 * time.Millisecond
)

var errPagesRepeat = errors.New("its pages repeat")

// list replaces the sink's content, all at once or not at all.
func (w *watcher) list(ctx context.Context) error {
	version, err := w.fetchList(ctx)
	if w.LaterAPIVersion != "" && w.notInstalled(ctx, err) {
		w.APIVersion, w.LaterAPIVersion = w.LaterAPIVersion, w.APIVersion
		version, err = w.fetchList(ctx)
	}
	if err != nil {
		return err
	}
	w.Sink.Commit()
	w.version, w.storeVersion, w.listDue = version, version, time.Time{}
	w.succeed()
	return nil
}

// fetchList tries a stream, then pages, then a single reply.
func (w *watcher) fetchList(ctx context.Context) (string, error) {
	var streamErr error
	if w.streaming {
		version, err := w.streamList(ctx)
		if !mayLackStreaming(err) {
			return version, err
		}
		streamErr = err
	}
	version, err := w.pagedList(ctx, url.Values{"limit": {pageSize}})
	if errors.Is(err, errPagesRepeat) {
		version, err = w.pagedList(ctx, url.Values{})
	}
	if errors.Is(err, errPagesRepeat) {
		return "", malformed(err)
	}
	if err == nil && streamErr != nil && lacksStreaming(streamErr) {
		w.streaming = false
	}
	return version, err
}

// mayLackStreaming reports whether pages might work where a stream has failed.
// Old servers refuse streams, old etcd versions break them, and some proxies
// ignore the request and never send the end.
func mayLackStreaming(err error) bool {
	switch health.Status(err) {
	case http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests:
		return false
	}
	return err != nil && health.Explain(err).Reason != health.Auth
}

// lacksStreaming reports whether a server that has served pages would fail a stream in this way again.
func lacksStreaming(err error) bool {
	code := health.Status(err)
	return code == http.StatusBadRequest || code == http.StatusUnprocessableEntity || health.Explain(err).Reason == health.Timeout
}

func (w *watcher) streamList(ctx context.Context) (version string, err error) {
	w.Sink.Begin()
	start, base, allowed := time.Now(), min(w.idleTimeout(), pageTimeout/2), time.Duration(0)
	query := url.Values{"sendInitialEvents": {"true"}, "resourceVersionMatch": {string(metav1.ResourceVersionMatchNotOlderThan)}}
	err = w.stream(ctx, query, base, func(meta *metav1.ObjectMeta) bool {
		if meta.Name == "" && meta.Annotations[metav1.InitialEventsAnnotationKey] == "true" {
			version = meta.ResourceVersion
		}
		allowed += streamTimePerObject
		return version == "" && time.Since(start) < min(base+allowed, listTimeout)
	})
	switch {
	case err != nil || version != "":
		return version, err
	case time.Since(start) >= base:
		return "", health.Errorf(health.Timeout, fixSlow, "the list has no end")
	}
	return "", io.ErrUnexpectedEOF
}

// pagedList asks for no resource version, since "0" makes the server ignore paging.
func (w *watcher) pagedList(ctx context.Context, query url.Values) (string, error) {
	tooLong := health.Errorf(health.Timeout, fixSlow, "the list has not ended in %v", listTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, tooLong)
	defer cancel()
	w.Sink.Begin()
	w.addSelector(query)
	var buffer bytes.Buffer
	// A token holds the time of its list, so one page can come again with a new token.
	tokens, firstObjects := map[string]bool{}, map[store.Key]bool{}
	for {
		var first store.Key
		meta, err := w.page(ctx, pageTimeout, query, &buffer, func(o store.Object) { first = cmp.Or(first, keyOf(w.put(o))) })
		// A request that the deadline cuts before it is sent would blame the credentials.
		if err != nil && errors.Is(context.Cause(ctx), tooLong) {
			return "", tooLong
		}
		if err != nil || meta.Continue == "" {
			return meta.ResourceVersion, err
		}
		if tokens[meta.Continue] || firstObjects[first] {
			return "", errPagesRepeat
		}
		tokens[meta.Continue], firstObjects[first] = true, first != store.Key{}
		query.Set("continue", meta.Continue)
	}
}

func (w *watcher) page(ctx context.Context, timeout time.Duration, query url.Values, buffer *bytes.Buffer, visit func(store.Object)) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, health.Errorf(health.Timeout, fixSlow, "no list of %s within %v", w.ResourceName(), timeout))
	defer cancel()
	defer w.client.batcher.hurry()()
	resp, err := w.client.get(ctx, w.Feed, w.Resource, query)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	resp.Body = &pageBody{ReadCloser: resp.Body, ctx: ctx, slot: w.largePage}
	defer resp.Body.Close()
	list, err := readBody(resp.Response, buffer, maxPageSize)
	if err != nil {
		return metav1.ListMeta{}, cmp.Or(context.Cause(ctx), err)
	}
	meta, err := eachItem(list, visit)
	if err == nil && meta.ResourceVersion == "" && !w.Polled {
		err = malformed(errors.New("the list has no resource version"))
	}
	return meta, err
}
