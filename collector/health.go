package collector

import (
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// healthMetrics are in every scrape, whichever collectors are on.
type healthMetrics struct {
	part, scrape            *subject
	up, lastSuccess, errors *metric
	success, duration       *metric
}

func newHealthMetrics(c *catalog) healthMetrics {
	part, scrape := c.subject("source", "pve_cluster", "kube_cluster", "part"), c.subject("collector")
	h := healthMetrics{
		part: part, scrape: scrape,
		up:          part.gauge("source_up", "Whether the part of the source can be read. An optional part that is not installed has no series."),
		lastSuccess: part.gauge("source_last_success_timestamp_seconds", "When the part was last read."),
		errors:      part.counter("source_errors_total", "Failed reads of the part, and lines or objects skipped in it.", "reason"),
		success:     scrape.gauge("scrape_collector_success", "Whether every part that the collector needs is up."),
		duration:    scrape.gauge("scrape_collector_duration_seconds", "Time that the collector took, without reading the sources."),
	}
	// A source has either a pve_cluster or a kube_cluster.
	h.up.sparse, h.lastSuccess.sparse, h.errors.sparse = true, true, true
	return h
}

func (h healthMetrics) sources(w *writer, s *stack.Snapshot) {
	for _, p := range s.Proxmox {
		h.parts(w, p.Parts, "proxmox", p.Name, "")
	}
	for _, k := range s.Kubernetes {
		h.parts(w, k.Parts, "kubernetes", "", k.Name)
	}
}

func (h healthMetrics) parts(w *writer, parts health.Parts, source, pveCluster, kubeCluster string) {
	for _, p := range parts {
		o := h.part.of(w, source, pveCluster, kubeCluster, p.Name)
		o.is(h.up, p.Up)
		o.reading(h.lastSuccess, maybe.Unix(p.LastSuccess))
		for _, reason := range health.Reasons() {
			o.set(h.errors, float64(p.Errors[reason]), string(reason))
		}
	}
}

func (h healthMetrics) collector(w *writer, name string, up bool, took time.Duration) {
	o := h.scrape.of(w, name)
	o.is(h.success, up)
	o.set(h.duration, took.Seconds())
}
