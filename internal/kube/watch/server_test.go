package watch

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

const testToken = "an-opaque-token"

// change adds or deletes a pod. Its resource version is its place in the history, from 1.
type change struct {
	pod     string
	deleted bool
}

// serverState is what a test can set. The real server's answers to the same faults are in test/e2e.
type serverState struct {
	history   []change
	compacted int     // a watch from before this version has expired
	frozenAt  int     // if not 0, etcd does not answer, and watches know no later version
	silent    bool    // nothing gets through
	noStreams bool    // sendInitialEvents is ignored
	clockRate float64 // how fast the server's timeouts run
	cuts      int     // a new value breaks every open watch

	intercept interceptor
}

// interceptor sees each request first, and may answer it.
type interceptor func(*http.Request) (*http.Response, error)

// cluster is an API server with pods and no network, and a Source that reads it.
type cluster struct {
	*Source

	mu       sync.Mutex
	state    serverState
	changed  chan struct{}
	requests []string
	log      strings.Builder
	jump     time.Duration // of the exporter's clock
}

// startCluster must run in a synctest bubble. Edit may change the feeds before they are read.
func startCluster(t *testing.T, state serverState, parts []string, edit func([]store.Feed)) *cluster {
	t.Helper()
	c := &cluster{state: state, changed: make(chan struct{})}
	c.state.history, c.state.clockRate = append([]change{{pod: "first"}}, state.history...), 1
	options := store.Options{Parts: parts, Logger: slog.New(slog.NewTextHandler(c, nil)), Now: func() time.Time {
		c.mu.Lock()
		defer c.mu.Unlock()
		return time.Now().Add(c.jump)
	}}
	records := store.New(options)
	feeds := records.Feeds()
	if edit != nil {
		edit(feeds)
		var specs []health.Spec
		for _, f := range feeds {
			specs = append(specs, health.Spec{Name: f.Part, Optional: f.Optional})
		}
		records.Tracker = health.NewTracker(options.Logger, options.Now, specs)
	}
	config := func() (*rest.Config, error) {
		return &rest.Config{Host: "https://server.invalid", BearerToken: testToken, Transport: c}, nil
	}
	source, err := newSource(config, records, feeds, 2*time.Minute, options.Now)
	if err != nil {
		t.Fatal(err)
	}
	c.Source = source
	var running sync.WaitGroup
	running.Go(func() { source.Run(t.Context()) })
	t.Cleanup(running.Wait)
	synctest.Wait()
	return c
}

func startPods(t *testing.T, state serverState) *cluster {
	t.Helper()
	return startCluster(t, state, []string{kube.PartPods}, nil)
}

func (c *cluster) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(p)
}

func (c *cluster) logged() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.String()
}

func (c *cluster) update(edit func(*serverState)) {
	c.mu.Lock()
	edit(&c.state)
	close(c.changed)
	c.changed = make(chan struct{})
	c.mu.Unlock()
	synctest.Wait()
}

func (c *cluster) add(pod string) {
	c.update(func(s *serverState) { s.history = append(s.history, change{pod: pod}) })
}

func (c *cluster) intercept(answer interceptor) {
	c.update(func(s *serverState) { s.intercept = answer })
}

func (c *cluster) current() (serverState, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state, c.changed
}

// count returns how many requests so far have had text in their URL.
func (c *cluster) count(text string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Count(strings.Join(c.requests, "\n"), text)
}

// exported returns the pods' names or "unknown", and whether their part is up.
func (c *cluster) exported() (pods string, up bool) {
	s := c.Snapshot(context.Background())
	up = !s.Parts.Down(kube.PartPods)
	if !s.Known.Pods {
		return "unknown", up
	}
	var names []string
	for _, p := range s.Unscheduled.Pods {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " "), up
}

// after lets time pass, and checks what is exported then.
func (c *cluster) after(t *testing.T, d time.Duration, wantUp bool, wantPods string) {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	if pods, up := c.exported(); pods != wantPods || up != wantUp {
		t.Fatalf("got %q, up %t, want %q, up %t\n%s", pods, up, wantPods, wantUp, c.logged())
	}
}

func (s *serverState) pods() []string {
	pods := map[string]bool{}
	for _, c := range s.history {
		pods[c.pod] = true
		if c.deleted {
			delete(pods, c.pod)
		}
	}
	return slices.Sorted(maps.Keys(pods))
}

// restore goes back to a backup. The copy keeps open watches from seeing what is appended.
func (s *serverState) restore(version int) {
	s.history, s.compacted = slices.Clone(s.history[:version]), min(s.compacted, version)
}

func podJSON(name string, version int) string {
	return fmt.Sprintf(`{"metadata": {"name": %q, "resourceVersion": "%d"}}`, name, version)
}

func answer(code int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func refuse(code int, message string) (*http.Response, error) {
	return answer(code, fmt.Sprintf(`{"kind": "Status", "code": %d, "message": %q}`, code, message))
}

func throttle(*http.Request) (*http.Response, error) {
	resp, err := refuse(http.StatusTooManyRequests, "storage is (re)initializing")
	resp.Header.Set("Retry-After", "2")
	return resp, err
}

// CloseIdleConnections keeps client-go from logging that it cannot.
func (*cluster) CloseIdleConnections() {}

func (c *cluster) RoundTrip(req *http.Request) (*http.Response, error) {
	c.mu.Lock()
	c.requests = append(c.requests, req.URL.String())
	c.mu.Unlock()
	state, changed := c.current()
	if state.intercept != nil {
		if resp, err := state.intercept(req); resp != nil || err != nil {
			return resp, err
		}
	}
	query := req.URL.Query()
	needsEtcd := !query.Has("resourceVersion")
	for state.silent || needsEtcd && state.frozenAt != 0 {
		select {
		case <-changed:
			state, changed = c.current()
		case <-req.Context().Done():
			return nil, context.Cause(req.Context())
		}
	}
	if !query.Has("watch") {
		var items []string
		for _, pod := range state.pods() {
			items = append(items, podJSON(pod, 1))
		}
		return answer(http.StatusOK, fmt.Sprintf(`{"kind": "PodList", "metadata": {"resourceVersion": "%d"}, "items": [%s]}`, len(state.history), strings.Join(items, ",")))
	}
	body, events := io.Pipe()
	go func() { events.CloseWithError(c.serveWatch(req, state, events)) }()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func (c *cluster) serveWatch(req *http.Request, opened serverState, events io.Writer) error {
	send := func(kind, object string) { fmt.Fprintf(events, `{"type": %q, "object": %s}`+"\n", kind, object) }
	query := req.URL.Query()
	version, _ := strconv.Atoi(query.Get("resourceVersion"))
	if !query.Has("resourceVersion") {
		version = len(opened.history)
		for _, pod := range opened.pods() {
			send("ADDED", podJSON(pod, 1))
		}
		if !opened.noStreams {
			send("BOOKMARK", fmt.Sprintf(`{"metadata": {"resourceVersion": "%d", "annotations": {"k8s.io/initial-events-end": "true"}}}`, version))
		}
	}
	if version < opened.compacted {
		send("ERROR", `{"kind": "Status", "code": 410}`)
		return nil
	}
	var timeout <-chan time.Time
	if seconds, err := strconv.ParseFloat(query.Get("timeoutSeconds"), 64); err == nil {
		timeout = time.After(time.Duration(seconds / opened.clockRate * float64(time.Second)))
	}
	ended := false
	for {
		state, changed := c.current()
		if state.cuts != opened.cuts {
			return io.ErrUnexpectedEOF
		}
		known := len(state.history)
		if state.frozenAt != 0 {
			known = min(known, state.frozenAt)
		}
		// Like the real server, it waits in silence for a version that it has not reached.
		for ; !state.silent && version < known; version++ {
			next := state.history[version]
			send(map[bool]string{false: "ADDED", true: "DELETED"}[next.deleted], podJSON(next.pod, version+1))
		}
		if ended && !state.silent {
			return nil
		}
		select {
		case <-changed:
		case <-timeout:
			ended = true
		case <-req.Context().Done():
			return context.Cause(req.Context())
		}
	}
}
