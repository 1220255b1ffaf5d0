package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func (s *server) metrics(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	collectors, err := s.Collectors.Filter(query["collect[]"], query["exclude[]"])
	if err != nil {
		sendError(w, http.StatusBadRequest, err.Error())
		return
	}
	snapshot := s.Sources.Snapshot(r.Context(), collectors.Needs())
	s.expose(w, r, s.Own, collectors.Scrape(snapshot))
}

// pve stands in for prometheus-pve-exporter. Its module parameter picks
// credentials, which here come with the source, so it is ignored.
func (s *server) pve(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	enabled := func(name string) bool {
		return !query.Has(name) || !slices.Contains([]string{"false", "0", ""}, strings.ToLower(query.Get(name)))
	}
	target, err := s.Sources.FindTarget(query.Get("target"))
	if err != nil {
		sendError(w, http.StatusBadRequest, err.Error())
		return
	}
	snapshot, host := target.Snapshot(r.Context())
	if snapshot.Cluster == nil {
		message := "The Proxmox source is down"
		if failure := snapshot.Parts.Failure(proxmox.PartStatus); failure != nil {
			message += ": " + failure.Error()
		}
		sendError(w, http.StatusServiceUnavailable, message)
		return
	}
	hosts := enabled("node")
	s.expose(w, r, prometheus.Gatherers{}, s.compat.Scrape(snapshot.Cluster, enabled("cluster"), func(name string) bool {
		return hosts && (host == "" || host == name)
	}))
}

// expose leaves to promhttp the formats that the fast writer lacks. OpenMetrics
// is not offered: Prometheus would prefer it to them, and the names of /pve collide in it.
func (s *server) expose(w http.ResponseWriter, r *http.Request, own prometheus.Gatherer, scrape expo.Scrape) {
	w.Header().Add("Vary", "Accept")
	format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...)
	encoding := expo.EncodingOf(format)
	if encoding == nil {
		registry := prometheus.NewRegistry()
		registry.MustRegister(scrape)
		promhttp.HandlerFor(prometheus.Gatherers{own, registry}, promhttp.HandlerOpts{
			DisableCompression: true, // every route has it already
			ErrorHandling:      promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
		}).ServeHTTP(w, r)
		return
	}
	families, err := own.Gather()
	if err != nil {
		s.Logger.Warn("Some of the exporter's own metrics are missing", "err", err)
	}
	w.Header().Set("Content-Type", string(format))
	if err := cmp.Or(expo.EncodeFamilies(w, format, families), scrape.Encode(w, encoding)); err != nil {
		s.Logger.Debug("A scrape was not sent in full", "err", err)
		// A body that ended cleanly would pass for a whole scrape.
		panic(http.ErrAbortHandler)
	}
}
