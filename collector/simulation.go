package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// summarizer gives the simulated answers for a scrape, or nil if there are none.
type summarizer func(*stack.Snapshot) *outage.Summary

// simulationMetrics are the answers that take a simulation.
type simulationMetrics struct {
	exporter                                    *expo.Subject
	time, safe, guests, overfill, lost, drained *expo.Metric
}

func newSimulationMetrics(c *expo.Catalog, host, share *expo.Subject) simulationMetrics {
	exporter := c.Subject()
	return simulationMetrics{
		exporter: exporter,
		time:     exporter.Gauge("simulation_timestamp_seconds", "The time of the snapshot behind the simulated answers. They have no series once it is stale."),
		safe:     host.Gauge("host_loss_safe", "Whether the host can be rebooted now at no cost, as report --host says without --strict. No series if that cannot be known."),
		guests:   host.Gauge("host_loss_guests", "Guests that hold memory on the host, by what becomes of them if it stops unprepared.", "fate"),
		overfill: host.Gauge("host_loss_ha_overfill_bytes", "Memory that HA would send to other hosts beyond what they have free, if this host stops unprepared. No series while the fate of a guest is unknown."),
		lost:     share.Gauge("host_loss_pods", "Pods on the host's nodes, by what becomes of them if it stops unprepared.", "fate", "reason"),
		drained:  share.Gauge("host_drain_pods", "Pods on the host's nodes, by what becomes of them if those are drained.", "fate", "reason"),
	}
}

func (m simulationMetrics) writeTime(w *expo.Writer, s *outage.Summary) {
	o := m.exporter.Of(w)
	o.Set(m.time, float64(s.Time.UnixMilli())/1000)
}

func (m simulationMetrics) writeHost(o *expo.Object, h outage.HostSummary, estimate *outage.Outcome) {
	o.Reading(m.safe, h.SafeNow(estimate).Float())
	for _, fate := range guests.Fates() {
		o.Set(m.guests, float64(h.Guests[fate]), string(fate))
	}
	o.Reading(m.overfill, maybe.Of(h.Overfill).If(h.Overfill > 0 || h.Guests[guests.Unknown] == 0))
}

func (m simulationMetrics) writePods(o *expo.Object, counts outage.PodCounts) {
	for _, c := range counts.Lost {
		o.Set(m.lost, float64(c.Pods), string(c.Fate), string(c.Reason))
	}
	for _, c := range counts.Drained {
		o.Set(m.drained, float64(c.Pods), string(c.Fate), string(c.Reason))
	}
}
