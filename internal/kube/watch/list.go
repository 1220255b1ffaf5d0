package watch

import (
	"bytes"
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
	pageSize = "500"
	// listTimeout is how long the server may take over one page, or be silent in a stream.
	listTimeout = 30 * time.Second
)

// list replaces the sink's content, all at once or not at all.
func (w *watcher) list(ctx context.Context) error {
	var version string
	var err error
	if w.streaming {
		version, err = w.streamList(ctx)
	}
	if !w.streaming || mayLackStreaming(err) {
		// A server that refuses streams and serves pages will go on doing so.
		refused := health.Status(err) == http.StatusBadRequest || health.Status(err) == http.StatusUnprocessableEntity
		if version, err = w.pagedList(ctx); err == nil && refused {
			w.streaming = false
		}
	}
	if err != nil {
		return err
	}
	w.Sink.Commit()
	w.version = version
	w.contact()
	return nil
}

// mayLackStreaming reports whether pages might work where a stream has failed.
// Old servers refuse streams, old etcd versions break them, and some proxies
// ignore the request and never send the end.
func mayLackStreaming(err error) bool {
	switch health.Status(err) {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests:
		return false
	}
	return err != nil
}

func (w *watcher) streamList(ctx context.Context) (version string, err error) {
	w.Sink.Begin()
	query := url.Values{"sendInitialEvents": {"true"}, "resourceVersionMatch": {string(metav1.ResourceVersionMatchNotOlderThan)}}
	err = w.stream(ctx, query, min(w.idleTimeout(), listTimeout/2), func(meta *metav1.ObjectMeta) bool {
		if meta.Name == "" && meta.Annotations[metav1.InitialEventsAnnotationKey] == "true" {
			version = meta.ResourceVersion
		}
		return version == ""
	})
	if err == nil && version == "" {
		err = io.ErrUnexpectedEOF
	}
	return version, err
}

// pagedList asks for no resource version, since "0" makes the server ignore paging.
func (w *watcher) pagedList(ctx context.Context) (string, error) {
	w.Sink.Begin()
	var buffer bytes.Buffer
	for query := (url.Values{"limit": {pageSize}}); ; {
		page, cancel := context.WithTimeout(ctx, listTimeout)
		meta, err := w.page(page, query, &buffer, func(o store.Object) { w.put(o) })
		cancel()
		if err != nil || meta.Continue == "" {
			return meta.ResourceVersion, err
		}
		query.Set("continue", meta.Continue)
	}
}

func (w *watcher) page(ctx context.Context, query url.Values, buffer *bytes.Buffer, visit func(store.Object)) (metav1.ListMeta, error) {
	resp, err := w.client.getFeed(ctx, w.Feed, query)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer resp.Body.Close()
	list, err := readBody(resp, buffer, maxPageSize)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	meta, err := eachItem(list, visit)
	if err == nil && meta.ResourceVersion == "" && !w.Polled {
		err = malformed(errors.New("the list has no resource version"))
	}
	return meta, err
}
