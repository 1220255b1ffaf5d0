package proxmox

import "github.com/pvestack/pvestack_exporter/internal/maybe"

// By default ZFS does not shrink its cache below this share of the host's memory.
const cacheFloor = 1.0 / 32

// HoldsMemory says whether the guest takes memory on its host, and so stops with
// it. A VM that is paused, or frozen by an I/O error, does.
func (g *Guest) HoldsMemory() maybe.Bool {
	if g.State == Unknown && !g.Template {
		return maybe.Unknown
	}
	return maybe.Is(!g.Template && g.State != Stopped)
}

// MemoryIsWholeProcess reports whether the guest is a VM that gives no balloon statistics, so that Proxmox shows the size of
// its process as its memory. The balloon driver never reports all memory as used, nor exactly what the host counts.
func (g *Guest) MemoryIsWholeProcess() bool {
	s := &g.Stats
	if g.Kind != QEMU || s.MemoryUsed.Value() == 0 {
		return false
	}
	return g.Config != nil && g.Config.BalloonOff || s.MemoryUsed == s.MemoryOnHost || s.MemoryRatio().Value() >= 1
}

// promisedMemory returns the bytes that the guest's host must be able to give.
// A container's memory is a limit, not a promise.
func (g *Guest) promisedMemory() float64 {
	if g.Kind != QEMU || g.Config == nil {
		return 0
	}
	return min(g.Stats.MemoryTotal.Value(), g.Config.Balloon.Or(g.Stats.MemoryTotal).Value())
}

// ReclaimableCache returns the bytes of the ZFS cache that give way to guests.
// Proxmox counts them as used. Before PVE 9 they are unknown.
func (h *Host) ReclaimableCache() maybe.Float {
	s := &h.Stats
	cache := min(s.ARC.Value(), s.MemoryUsed.Value()) - cacheFloor*s.MemoryTotal.Value()
	return maybe.Of(max(cache, 0)).If(s.ARC.Known() && s.MemoryUsed.Known() && s.MemoryTotal.Known())
}

// FreeMemory returns the bytes that the host could give to more guests: those
// that are unused, and the ReclaimableCache if it is known.
func (h *Host) FreeMemory() maybe.Float {
	return h.Stats.MemoryTotal.Sub(h.Stats.MemoryUsed).Add(h.ReclaimableCache().Or(maybe.Of(0)))
}

// FirmMemoryRatio returns the share of the host's memory that is not FreeMemory.
func (h *Host) FirmMemoryRatio() maybe.Float {
	return h.Stats.MemoryTotal.Sub(h.FreeMemory()).Div(h.Stats.MemoryTotal)
}
