package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
)

// acceptedMetrics are of no collector, since a finding of any can be accepted.
func acceptedMetrics(c *expo.Catalog) fill {
	labels, _ := labelsOf(outage.Key{})
	exporter := c.Subject().Sparse()
	accepted := exporter.Gauge("accepted_finding",
		"1 for each finding that --accept names, so that its alert can stay silent. It has only the labels that apply.", labels...)
	return func(w *expo.Writer, s input) {
		if s.summary == nil {
			return
		}
		o := exporter.Of(w)
		for _, key := range s.summary.Accepted {
			_, values := labelsOf(key)
			o.Set(accepted, 1, values...)
		}
	}
}

// labelsOf returns the labels of a finding's series. There are no series for single pods.
func labelsOf(key outage.Key) (names, values []string) {
	names = []string{"check"}
	values = []string{string(key.Kind)}
	for name, value := range key.Labels() {
		if name != "pod" {
			names = append(names, name)
			values = append(values, value)
		}
	}
	return names, values
}

// simulationMetrics are the answers that take a simulation.
type simulationMetrics struct {
	exporter                        *expo.Subject
	time, verdict, safe, notChecked *expo.Metric
	guests, overfill, lost, drained *expo.Metric

	storage            *expo.Subject
	server, volumeDown *expo.Metric
}

func newSimulationMetrics(c *expo.Catalog, host, share *expo.Subject) simulationMetrics {
	exporter, storage := c.Subject(), c.Subject("pve_cluster", "storage")
	return simulationMetrics{
		exporter: exporter,
		time: exporter.Gauge("simulation_timestamp_seconds",
			"When the data was read that the simulated answers are based on. Their series end two minutes later."),
		verdict: host.Gauge("host_loss_verdict", "Whether the host can be rebooted now, as report --host says: 1 for one of yes, cost, no and unknown.", "verdict"),
		safe: host.Gauge("host_loss_safe",
			"1 if the verdict is yes, and 0 if losing the host is known to cause an outage or to have a cost. Otherwise no series."),
		notChecked: host.Gauge("host_loss_not_checked",
			"1 for each gap: something that could change the verdict, could not be checked, and is not accepted.", "what"),
		guests: host.Gauge("host_loss_guests",
			"Running and paused guests on the host, by what happens to them if the host stops without warning.", "fate"),
		overfill: host.Gauge("host_loss_ha_overfill_bytes", "Memory that HA would send to other hosts beyond what they have free, if this host stops unprepared. No series while the fate of a guest is unknown."),
		lost:     share.Gauge("host_loss_pods", "Pods on the host's nodes, by what becomes of them if it stops unprepared.", "fate", "reason"),
		drained: share.Gauge("host_drain_pods",
			"Pods on the host's nodes, by what happens to them if the nodes are drained.", "fate", "reason"),

		storage: storage,
		server: storage.Gauge("storage_server_info",
			"The host or guest that serves a storage. The vmid is empty for the host itself. No series if the server is not known to be either.",
			"pve_host", "vmid"),
		volumeDown: share.Gauge("host_loss_volume_down",
			"1 for each PersistentVolumeClaim, in use or not, that would be unavailable without this host. Local volumes are left out.",
			"namespace", "claim"),
	}
}

func (m simulationMetrics) writeTime(w *expo.Writer, s *outage.Summary) {
	o := m.exporter.Of(w)
	o.Set(m.time, float64(s.Time.UnixMilli())/1000)
}

func (m simulationMetrics) writeServers(w *expo.Writer, s *outage.Summary) {
	for _, server := range s.Servers {
		vmid := ""
		if server.VMID != 0 {
			vmid = strconv.Itoa(server.VMID)
		}
		o := m.storage.Of(w, server.PVECluster, server.Storage)
		o.Set(m.server, 1, server.Host, vmid)
	}
}

func (m simulationMetrics) writeVolumes(o *expo.Object, claims []kube.Key) {
	for _, claim := range claims {
		o.Set(m.volumeDown, 1, claim.Namespace, claim.Name)
	}
}

func (m simulationMetrics) writeHost(o *expo.Object, h outage.HostSummary) {
	for _, answer := range outage.Answers() {
		o.Is(m.verdict, h.Answer == answer, string(answer))
	}
	o.Reading(m.safe, h.Safe.Float())
	for _, what := range h.Gaps {
		o.Set(m.notChecked, 1, what)
	}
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
