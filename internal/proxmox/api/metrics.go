package api

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
)

// metricsPart is quick while every host answers. Proxmox asks each in turn.
func metricsPart() *clusterPart[map[string]*exported] {
	return &clusterPart[map[string]*exported]{
		Name: proxmox.PartMetrics, Every: time.Minute, Keep: reading, Timeout: 30 * time.Second,
		Fetch: getExport,
		Apply: func(f *proxmox.Facts, hosts map[string]*exported) {
			for i := range f.Hosts {
				if e := hosts[f.Hosts[i].Name]; e != nil {
					e.apply(&f.Hosts[i])
				}
			}
		},
	}
}

// exported is what the metrics export adds about one host.
type exported struct {
	time, uptime, load1, iowait, swapTotal, swapUsed, received, sent maybe.Float
}

type exportRow struct {
	ID        loose.Text   `json:"id"`
	Metric    loose.Text   `json:"metric"`
	Value     loose.Number `json:"value"`
	Timestamp loose.Number `json:"timestamp"`
}

func getExport(ctx context.Context, q request, _ map[string]*exported) (map[string]*exported, error) {
	hosts := map[string]*exported{}
	// Proxmox itself skips the hosts that are offline. Nearly all rows are those of guests.
	list := rest.List{Path: "/cluster/metrics/export", Nested: true, Having: `"node`, Skip: q.skip}
	err := rest.Rows(ctx, q.rest(), list, func(row *exportRow) error {
		name, ok := strings.CutPrefix(string(row.ID), "node/")
		if !ok || !row.Timestamp.Known() {
			return nil
		}
		if hosts[name] == nil {
			hosts[name] = &exported{}
		}
		hosts[name].take(row)
		return nil
	})
	return hosts, err
}

func (h *exported) take(row *exportRow) {
	if row.Timestamp.Value() < h.time.Value() {
		return
	}
	h.time = row.Timestamp.Float
	switch value := row.Value.Float; row.Metric {
	case "uptime":
		h.uptime = value
	case "cpu_avg1":
		h.load1 = value
	case "cpu_iowait":
		h.iowait = value.If(value.Value() <= 1) // PVE 8.2.5 to 8.3.3 give a count of ticks
	case "swap_total":
		h.swapTotal = value
	case "swap_used":
		h.swapUsed = value
	case "net_in":
		h.received = value.NonZero()
	case "net_out":
		h.sent = value.NonZero()
	}
}

// maxExportLag is how many seconds the export may be from the host's newest sample.
// Further off, the host has booted since, or has stopped writing one of them.
const maxExportLag = 300

func (h *exported) apply(host *proxmox.Host) {
	s := &host.Stats
	// The export is written at the end of a cycle that can take minutes, with the
	// time of its start. The uptime tells how much newer the resources are.
	lag := s.Uptime.Sub(h.uptime).Value()
	if math.Abs(lag) > maxExportLag {
		return
	}
	host.SampleTime = h.time.Add(maybe.Of(lag))
	if s.CPUs.Known() {
		s.Load1, s.IOWait, s.SwapTotal, s.SwapUsed, s.NetReceived, s.NetSent = h.load1, h.iowait, h.swapTotal, h.swapUsed, h.received, h.sent
	}
}
