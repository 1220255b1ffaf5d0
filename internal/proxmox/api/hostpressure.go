package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func hostPressurePart() *hostPart[hostPressure] {
	return &hostPart[hostPressure]{
		Name: proxmox.PartHostPressure, Every: time.Minute, Keep: reading,
		Fetch: getHostPressure,
		Apply: func(h *proxmox.Host, p hostPressure) {
			if h.Stats.CPUs.Known() {
				h.Stats.Pressure, h.Stats.MemoryAvailable, h.Stats.ARC = p.pressure(), p.MemoryAvailable.Float, p.ARC.Float
			}
		},
	}
}

type pressureRow struct {
	CPUSome    loose.Number `json:"pressurecpusome"`
	CPUFull    loose.Number `json:"pressurecpufull"`
	IOSome     loose.Number `json:"pressureiosome"`
	IOFull     loose.Number `json:"pressureiofull"`
	MemorySome loose.Number `json:"pressurememorysome"`
	MemoryFull loose.Number `json:"pressurememoryfull"`
}

func (p *pressureRow) pressure() proxmox.Pressure {
	return proxmox.Pressure{
		CPUSome: p.CPUSome.Float, CPUFull: p.CPUFull.Float,
		IOSome: p.IOSome.Float, IOFull: p.IOFull.Float,
		MemorySome: p.MemorySome.Float, MemoryFull: p.MemoryFull.Float,
	}
}

// hostPressure is one minute of a host's rrddata.
type hostPressure struct {
	pressureRow
	Time            loose.Number `json:"time"`
	MemoryAvailable loose.Number `json:"memavailable"`
	ARC             loose.Number `json:"arcsize"`
}

// rrdLag is how far the newest complete minute can lie behind.
const rrdLag = 2 * time.Minute

func getHostPressure(ctx context.Context, q request, _ hostPressure) (hostPressure, error) {
	var newest hostPressure
	err := getRows(ctx, q, q.hostPath("/rrddata?timeframe=hour"), func(row *hostPressure) error {
		// A minute that is not over yet has a time and nothing else.
		if (*row != hostPressure{Time: row.Time}) && row.Time.Value() >= newest.Time.Value() {
			newest = *row
		}
		return nil
	})
	// The host's own clock counts, if it is known.
	now := q.host.SampleTime.Or(maybe.Unix(q.reader.options.Now()))
	if q.reader.options.TooOld(time.Duration(now.Value()-newest.Time.Value())*time.Second - rrdLag) {
		newest = hostPressure{}
	}
	return newest, err
}
