package api

import (
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// guestPressures are those of one host's guests.
type guestPressures []guestPressure

type guestPressure struct {
	vmid int
	proxmox.Pressure
}

func guestPressurePart() *hostPart[guestPressures] {
	return &hostPart[guestPressures]{
		Name: proxmox.PartGuestPressure, Every: time.Minute, Keep: reading,
		Fetch: getGuestPressures,
		ApplyToCluster: func(f *proxmox.Facts, h *proxmox.Host, pressures guestPressures) {
			for i := range pressures {
				if g := f.Guest(pressures[i].vmid); g != nil && g.Host == h.Name {
					g.Stats.Pressure = pressures[i].Pressure
				}
			}
		},
	}
}

type guestPressureRow struct {
	pressureRow
	VMID loose.Number `json:"vmid"`
}

func getGuestPressures(ctx context.Context, q request, last guestPressures) (guestPressures, error) {
	pressures := make(guestPressures, 0, len(last))
	for _, kind := range []string{proxmox.QEMU, proxmox.LXC} {
		if !hasGuests(q.host, kind) {
			continue
		}
		err := getRows(ctx, q, q.hostPath("/"+kind), func(row *guestPressureRow) error {
			if row.pressureRow != (pressureRow{}) {
				pressures = append(pressures, guestPressure{row.VMID.Int(), row.pressure()})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return pressures, nil
}

func hasGuests(h *proxmox.Host, kind string) bool {
	for class, count := range h.GuestCounts {
		if class.Kind == kind && count > 0 {
			return true
		}
	}
	return false
}
