package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

var errProxmoxDown = errors.New("the Proxmox source is down")

func (s *server) metrics(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	collectors, err := s.Collectors.Filter(query["collect[]"], query["exclude[]"])
	if err != nil {
		sendError(w, http.StatusBadRequest, err.Error())
		return
	}
	s.expose(w, r, s.Own, func(ctx context.Context) (expo.Scrape, error) {
		snapshot := s.Sources.Snapshot(ctx, collectors.Needs())
		return collectors.Scrape(snapshot, s.Assessments.Summary()), nil
	})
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
	s.expose(w, r, prometheus.Gatherers{}, func(ctx context.Context) (expo.Scrape, error) {
		snapshot, host := target.Snapshot(ctx)
		if snapshot.Cluster == nil {
			if failure := snapshot.Parts.Failure(proxmox.PartStatus); failure != nil {
				return expo.Scrape{}, fmt.Errorf("%w: %w", errProxmoxDown, failure)
			}
			return expo.Scrape{}, errProxmoxDown
		}
		hosts := enabled("node")
		return s.compat.Scrape(snapshot.Cluster, enabled("cluster"), func(name string) bool {
			return hosts && (host == "" || host == name)
		}), nil
	})
}

// expose does not offer OpenMetrics: Prometheus would prefer it to the formats
// of the fast writer, and the names of /pve collide in it.
func (s *server) expose(w http.ResponseWriter, r *http.Request, own prometheus.Gatherer, read func(context.Context) (expo.Scrape, error)) {
	format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...)
	// Each timeout has a read of its own, so that an impatient scraper fails no other.
	key := fmt.Sprint(r.URL.RequestURI(), " ", format, " ", scrapeTimeout(r))
	body, err := s.scrapes.do(r.Context(), key, read, func(out io.Writer, scrape expo.Scrape) error {
		return s.encode(out, format, own, scrape)
	})
	switch {
	case errors.Is(err, errProxmoxDown):
		sendError(w, http.StatusServiceUnavailable, words.Capital(err.Error()))
		return
	case errors.Is(err, context.Canceled):
		return
	case err != nil:
		s.Logger.Error("A scrape could not be encoded", "err", err)
		sendError(w, http.StatusInternalServerError, "The scrape could not be encoded, which is a bug; the log has the cause")
		return
	}
	w.Header().Add("Vary", "Accept")
	w.Header().Set("Content-Type", string(format))
	if err := s.scrapes.send(w, r, http.StatusOK, body); err != nil {
		s.Logger.Debug("A scrape was not sent in full", "err", err)
		// A body that ended cleanly would pass for a whole scrape.
		panic(http.ErrAbortHandler)
	}
}

// encode leaves to a registry the formats that the fast writer lacks.
func (s *server) encode(out io.Writer, format expfmt.Format, own prometheus.Gatherer, scrape expo.Scrape) error {
	gatherers, encoding := prometheus.Gatherers{own}, expo.EncodingOf(format)
	if encoding == nil {
		registry := prometheus.NewRegistry()
		registry.MustRegister(scrape)
		gatherers = append(gatherers, registry)
	}
	families, err := gatherers.Gather()
	if err != nil {
		s.Logger.Warn("Some metrics are missing", "err", err)
	}
	if err := expo.EncodeFamilies(out, format, families); err != nil || encoding == nil {
		return err
	}
	return scrape.Encode(out, encoding)
}
