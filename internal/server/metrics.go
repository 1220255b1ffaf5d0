package server

import (
	"bufio"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func (s *server) metrics(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	collectors, err := s.Collectors.Filter(query["collect[]"], query["exclude[]"])
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	snapshot := s.Sources.Snapshot(r.Context(), collectors.Needs())
	own, err := s.Own.Gather()
	if err != nil {
		s.Logger.Warn("Some of the exporter's own metrics are missing", "err", err)
	}
	s.expose(w, r, slices.Values(own), collectors.Families(snapshot))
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
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	snapshot, host := target.Snapshot(r.Context())
	if snapshot.Cluster == nil {
		message := "The Proxmox source is down"
		if failure := snapshot.Parts.Failure(proxmox.PartStatus); failure != nil {
			message += ": " + failure.Error()
		}
		http.Error(w, message, http.StatusServiceUnavailable)
		return
	}
	hosts := enabled("node")
	s.expose(w, r, s.compat.Families(snapshot.Cluster, enabled("cluster"), func(name string) bool {
		return hosts && (host == "" || host == name)
	}))
}

// expose does what promhttp does, one family at a time. promhttp wants them all
// at once, which on a large cluster would double the exporter's memory.
func (s *server) expose(w http.ResponseWriter, r *http.Request, families ...iter.Seq[*dto.MetricFamily]) {
	format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...)
	w.Header().Set("Content-Type", string(format))
	w.Header().Add("Vary", "Accept")
	if err := Encode(w, format, families...); err != nil {
		s.Logger.Debug("A scrape was not sent in full", "err", err)
		// A body that ended cleanly would pass for a whole scrape.
		panic(http.ErrAbortHandler)
	}
}

// Encode writes metric families in an exposition format.
func Encode(w io.Writer, format expfmt.Format, families ...iter.Seq[*dto.MetricFamily]) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	// None of our names needs escaping, and checking each of them takes time.
	encoder := expfmt.NewEncoder(buffer, format.WithEscapingScheme(model.NoEscaping))
	for _, seq := range families {
		for family := range seq {
			if err := encoder.Encode(family); err != nil {
				return err
			}
		}
	}
	return buffer.Flush()
}
