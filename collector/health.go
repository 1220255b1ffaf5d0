package collector

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// healthMetrics are in every scrape, whichever collectors are on.
type healthMetrics struct {
	part, scrape                     *expo.Subject
	up, skipped, lastSuccess, errors *expo.Metric
	success, duration                *expo.Metric
}

func newHealthMetrics(c *expo.Catalog) healthMetrics {
	// A source has one of pve_cluster, kube_cluster and pbs_server.
	part, scrape := c.Subject("source", "pve_cluster", "kube_cluster", "pbs_server", "part").Sparse(), c.Subject("collector")
	return healthMetrics{
		part: part, scrape: scrape,
		up:          part.Gauge("source_up", "Whether the part of the source can be read. A part that is not installed, or is skipped, has no series."),
		skipped:     part.Gauge("source_part_skipped", "1 for an optional part that is not read, with the reason: permission or unsupported.", "reason"),
		lastSuccess: part.Gauge("source_last_success_timestamp_seconds", "When the part was last read."),
		errors:      part.Counter("source_errors_total", "Failed reads of the part, and lines or objects skipped in it.", "reason"),
		success:     scrape.Gauge("scrape_collector_success", "Whether every part that the collector needs is up."),
		duration:    scrape.Gauge("scrape_collector_duration_seconds", "Time that the collector took, without reading the sources."),
	}
}

func (h healthMetrics) sources(w *expo.Writer, s *stack.Snapshot) {
	for _, p := range s.Proxmox {
		h.parts(w, p.Parts, p.Skipped, "proxmox", p.Name, "", "")
	}
	for _, k := range s.Kubernetes {
		h.parts(w, k.Parts, k.Skipped, "kubernetes", "", k.Name, "")
	}
	for _, b := range s.PBS {
		h.parts(w, b.Parts, nil, "pbs", "", "", b.Name)
	}
}

func (h healthMetrics) parts(w *expo.Writer, parts health.Parts, skipped health.SkippedParts, source, pve, kube, pbs string) {
	for _, p := range skipped {
		o := h.part.Of(w, source, pve, kube, pbs, p.Name)
		o.Set(h.skipped, 1, p.Reason())
	}
	for _, p := range parts {
		o := h.part.Of(w, source, pve, kube, pbs, p.Name)
		o.Is(h.up, p.Up)
		o.Reading(h.lastSuccess, maybe.Unix(p.LastSuccess))
		for _, reason := range health.Reasons() {
			o.Set(h.errors, float64(p.Errors[reason]), string(reason))
		}
	}
}

func (h healthMetrics) collector(w *expo.Writer, name string, up bool, took time.Duration) {
	o := h.scrape.Of(w, name)
	o.Is(h.success, up)
	o.Set(h.duration, took.Seconds())
}
