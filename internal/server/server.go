// Package server holds the HTTP routes, with their deadline, request limit and compression.
package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/time/rate"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/runbooks"
	"github.com/pvestack/pvestack_exporter/internal/sources"
)

const (
	defaultTimeout = 10 * time.Second // Prometheus's own default
	maxTimeout     = 2 * time.Minute
	// timeoutOffset is left for encoding and sending the reply.
	timeoutOffset = 500 * time.Millisecond
	// viewTimeout is for a page or JSON, which may wait for others and then plan a large cluster.
	viewTimeout = time.Minute
	// writeTime is how long a slow client can hold a slot after the deadline.
	writeTime = 20 * time.Second
	// maxBodySize is generous, since no route reads a body.
	maxBodySize = 64 << 10
	// compressionLevel takes a tenth of the default's time on a large scrape.
	compressionLevel = gzip.BestSpeed
)

// Options are what the routes serve.
type Options struct {
	Sources     *sources.Set
	Collectors  *collector.Set
	Assessments *assessment.Keeper
	Own         prometheus.Gatherer   // the exporter's metrics about itself
	Instrument  prometheus.Registerer // takes the promhttp_* metrics; nil for none
	MetricsPath string
	MaxRequests int                    // 0 for no limit
	Reload      func() error           // nil unless POST /-/reload is allowed
	NodeDetail  bool                   // allow the routes that show pod names and event messages
	Programs    func() *shell.Programs // for the commands of a plan
	Logger      *slog.Logger
}

type server struct {
	Options
	compat   *collector.Compat
	scrapes  *scrapeQueue
	views    *viewQueue
	refusals rate.Sometimes // logs requests past the limit
	ready    atomic.Bool
	pages    func() *pages
}

// New returns the handler of every route.
func New(options Options) (http.Handler, error) {
	s := &server{
		Options: options, compat: collector.NewCompat(), scrapes: newScrapeQueue(), views: newViewQueue(),
		refusals: rate.Sometimes{Interval: time.Minute},
	}
	s.pages = sync.OnceValue(s.parsePages)
	// Scrapes have slots of their own, so that no crowd on the pages costs one.
	scrape := s.newLimit(scrapeTimeout)
	limitView := s.newLimit(func(*http.Request) time.Duration { return viewTimeout })
	view := func(next http.HandlerFunc) http.HandlerFunc { return limitView(s.shared(next)) }
	mux := http.NewServeMux()
	var metrics http.Handler = scrape(s.metrics)
	if s.Instrument != nil {
		metrics = promhttp.InstrumentMetricHandler(s.Instrument, metrics)
	}
	mux.Handle("GET "+s.MetricsPath, metrics)
	mux.HandleFunc("GET /pve", scrape(s.pve))
	mux.HandleFunc("GET /{$}", view(s.front))
	mux.HandleFunc("GET /api/v1/stack", view(s.stackJSON))
	mux.HandleFunc("GET /api/v1/plan", view(s.planFile))
	mux.HandleFunc("GET /api/v1/advice", view(s.adviceFile))
	mux.HandleFunc("GET /clusters/{kube_cluster}/nodes/{node}", view(s.nodeDetail))
	mux.HandleFunc("GET /api/v1/clusters/{kube_cluster}/nodes/{node}", view(s.nodeJSON))
	mux.HandleFunc("GET /backups", view(s.backups))
	mux.HandleFunc("GET /api/v1/backups", view(s.backupsJSON))
	mux.HandleFunc("GET /runbooks", limitView(runbooks.Serve))
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "Healthy") })
	mux.HandleFunc("GET /-/ready", s.readiness)
	mux.HandleFunc("POST /-/reload", s.reload)

	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(compressionLevel))
	if err != nil {
		return nil, err
	}
	return compress(s.withNotFoundPage(mux)), nil
}

// newLimit returns a wrapper that gives each request a deadline, and one of MaxRequests slots.
func (s *server) newLimit(timeoutOf func(*http.Request) time.Duration) func(http.HandlerFunc) http.HandlerFunc {
	var underWay atomic.Int64
	return func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			// net/http waits for a promised body before it replies, which must not happen in a slot.
			if _, err := io.Copy(io.Discard, http.MaxBytesReader(w, r.Body, maxBodySize)); err != nil {
				sendError(w, http.StatusBadRequest, "This route takes no request body")
				return
			}
			defer underWay.Add(-1)
			if n := underWay.Add(1); s.MaxRequests > 0 && n > int64(s.MaxRequests) {
				s.refuse(w, r)
				return
			}
			timeout := timeoutOf(r)
			// Only a test's recorder has no deadline to set.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(timeout + writeTime))
			ctx, cancel := context.WithTimeout(r.Context(), timeout)
			defer cancel()
			next(w, r.WithContext(ctx))
		}
	}
}

func (s *server) refuse(w http.ResponseWriter, r *http.Request) {
	s.refusals.Do(func() {
		s.Logger.Warn("Requests are refused, since too many are under way", "limit", s.MaxRequests, "client", r.RemoteAddr,
			"fix", "scrape less often, or raise --web.max-requests")
	})
	s.fail(w, r, http.StatusServiceUnavailable, fmt.Sprintf("%d requests are under way, which is the limit; try again, or raise --web.max-requests", s.MaxRequests))
}

// scrapeTimeout returns how long the sources may take.
func scrapeTimeout(r *http.Request) time.Duration {
	timeout := defaultTimeout
	if seconds, err := strconv.ParseFloat(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds"), 64); err == nil && seconds > 0 {
		timeout = time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second))
	}
	return max(timeout-timeoutOffset, timeout/2)
}

// readiness does not wait for sources to be up, so that the exporter stays
// scrapeable during the outage that it must report. Nor does a reload undo it.
func (s *server) readiness(w http.ResponseWriter, _ *http.Request) {
	if !s.ready.Load() && !s.Sources.Progress().Tried {
		sendError(w, http.StatusServiceUnavailable, "Waiting for the first read of each source")
		return
	}
	s.ready.Store(true)
	fmt.Fprintln(w, "Ready")
}

func (s *server) reload(w http.ResponseWriter, _ *http.Request) {
	if s.Reload == nil {
		sendError(w, http.StatusForbidden, "Start the exporter with --web.enable-lifecycle, or send it SIGHUP")
		return
	}
	if err := s.Reload(); err != nil {
		sendError(w, http.StatusInternalServerError, "The old config stays in use: "+err.Error())
		return
	}
	fmt.Fprintln(w, "Reloaded")
}
