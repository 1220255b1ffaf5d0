package server

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime/debug"
	"sync"
)

// viewQueue keeps the cost of many requests for pages or JSON near that of one. One reply at a time is
// worked out, for all who have asked for it by then. It is held compressed, so a slow client holds little.
type viewQueue struct {
	sender *scrapeQueue // its own, so that a scrape never waits for a page
	turn   chan struct{}

	mu      sync.Mutex
	waiting map[string]*reply // by request, until its turn has come
}

// reply is a response that several clients share. It may be read once done is closed.
type reply struct {
	header http.Header
	status int
	plain  io.Writer // the compressor, while the handler runs
	body   gzipped
	err    error
	done   chan struct{}

	clients int // guarded by the queue's mutex
	cancel  context.CancelFunc
}

func (r *reply) Header() http.Header            { return r.header }
func (r *reply) WriteHeader(status int)         { r.status = status }
func (r *reply) Write(data []byte) (int, error) { return r.plain.Write(data) }

func newViewQueue() *viewQueue {
	return &viewQueue{sender: newScrapeQueue(), turn: make(chan struct{}, 1), waiting: map[string]*reply{}}
}

// shared answers alike requests with one run of a handler. That run is cancelled once its last client has left.
func (s *server) shared(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		shared, leave := s.views.join(r, next)
		defer leave()
		select {
		case <-shared.done:
		case <-r.Context().Done():
			s.fail(w, r, http.StatusServiceUnavailable, "this took too long; try again, or ask for one host")
			return
		}
		if shared.err != nil {
			s.Logger.Error("A reply could not be worked out", "path", r.URL.Path, "err", shared.err)
			sendError(w, http.StatusInternalServerError, "The reply could not be worked out, which is a bug; the log has the cause")
			return
		}
		maps.Copy(w.Header(), shared.header)
		if err := s.views.sender.send(w, r, shared.status, shared.body); err != nil {
			s.Logger.Debug("A reply was not sent in full", "err", err)
			panic(http.ErrAbortHandler) // a body that ended cleanly would pass for a whole one
		}
	}
}

func (q *viewQueue) join(r *http.Request, next http.HandlerFunc) (shared *reply, leave func()) {
	key := fmt.Sprint(r.URL.RequestURI(), " ", isBrowser(r))
	q.mu.Lock()
	defer q.mu.Unlock()
	shared = q.waiting[key]
	if shared == nil {
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		shared = &reply{header: http.Header{}, status: http.StatusOK, done: make(chan struct{}), cancel: cancel}
		q.waiting[key] = shared
		go q.run(key, shared, r.Clone(ctx), next)
	}
	shared.clients++
	return shared, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if shared.clients--; shared.clients == 0 {
			shared.cancel()
			q.forget(key, shared)
		}
	}
}

// forget needs the mutex.
func (q *viewQueue) forget(key string, shared *reply) {
	if q.waiting[key] == shared {
		delete(q.waiting, key)
	}
}

func (q *viewQueue) run(key string, shared *reply, r *http.Request, next http.HandlerFunc) {
	defer close(shared.done)
	defer func() {
		// net/http does not guard this goroutine.
		if cause := recover(); cause != nil {
			shared.err = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-r.Context().Done():
		return
	}
	// Whoever asks from now on may know of a change that this run will not see.
	q.mu.Lock()
	q.forget(key, shared)
	q.mu.Unlock()

	shared.body, shared.err = q.sender.compress(func(out io.Writer) error {
		shared.plain = out
		next(shared, r)
		return nil
	})
}
