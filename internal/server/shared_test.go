package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// slowView serves pages that take a second each, and counts what they cost.
type slowView struct {
	handler             http.HandlerFunc
	runs, most, stopped atomic.Int32
}

func newSlowView(t *testing.T) *slowView {
	t.Helper()
	s, v := &server{Options: Options{Logger: slog.New(slog.DiscardHandler)}, views: newViewQueue()}, &slowView{}
	var running atomic.Int32
	v.handler = s.shared(func(w http.ResponseWriter, r *http.Request) {
		v.runs.Add(1)
		v.most.Store(max(v.most.Load(), running.Add(1)))
		defer running.Add(-1)
		select {
		case <-time.After(time.Second):
			fmt.Fprint(w, r.URL.RawQuery)
		case <-r.Context().Done():
			v.stopped.Add(1)
		}
	})
	return v
}

func (v *slowView) get(ctx context.Context, patience time.Duration, query string) string {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply := httptest.NewRecorder()
	v.handler(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, "/?"+query, nil))
	return reply.Body.String()
}

func TestACrowdSharesPagesThatAreDrawnOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newSlowView(t)
		var crowd sync.WaitGroup
		for i := range 40 {
			crowd.Go(func() {
				query := fmt.Sprint("page=", i%2)
				if got := v.get(t.Context(), time.Minute, query); got != query {
					t.Errorf("got %q for %s", got, query)
				}
			})
		}
		crowd.Wait()
		// Those who ask for the first page once its run has begun get a second run.
		if v.runs.Load() > 3 || v.most.Load() != 1 {
			t.Errorf("%d runs, %d at once", v.runs.Load(), v.most.Load())
		}
	})
}

func TestWorkEndsWithItsLastClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newSlowView(t)
		var crowd sync.WaitGroup
		for i := range 40 {
			crowd.Go(func() { v.get(t.Context(), time.Second/2, fmt.Sprint("page=", i)) })
		}
		crowd.Wait()
		time.Sleep(time.Minute)
		if v.runs.Load() != v.stopped.Load() {
			t.Errorf("of %d runs only %d were stopped", v.runs.Load(), v.stopped.Load())
		}
		if got := v.get(t.Context(), time.Minute, "page=1"); got != "page=1" {
			t.Errorf("the next client got %q", got)
		}
	})
}
