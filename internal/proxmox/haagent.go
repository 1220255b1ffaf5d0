package proxmox

import "github.com/pvestack/pvestack_exporter/internal/maybe"

// maxAgentSilence is twice the seconds after which Proxmox itself calls an HA agent dead, to allow for clocks that differ.
const maxAgentSilence = 60

// ShuttingDown reports whether the host is still online, and has begun to shut down.
func (h *Host) ShuttingDown() bool {
	// An agent that has been disabled leaves the mode of the last shutdown behind.
	beforeThisBoot := h.LRM.Timestamp.Sub(h.Stats.Started).Value() < 0
	return h.State == Online && h.LRM.Mode == "shutdown" && !beforeThisBoot
}

// Up reports whether the host is online, and is not about to stop.
func (h *Host) Up() bool { return h.State == Online && !h.ShuttingDown() }

// Usable reports whether guests can be put on the host.
func (h *Host) Usable() bool { return h.Up() && h.Maintenance == maybe.No }

// HAAgentStopped reports whether HA has guests, and pve-ha-lrm does not run on a host that is up.
// HA goes on sending guests there, and they do not start.
func (c *Cluster) HAAgentStopped(h *Host) bool {
	if c.HA == nil || c.HA.Resources == 0 || !h.Up() {
		return false
	}
	// An agent that is as far behind as the host's statistics may only have a slow clock.
	lagsBehind := func(clock maybe.Float) bool { return clock.Sub(h.LRM.Timestamp.Float).Value() > maxAgentSilence }
	return h.LRM.Mode == "restart" || lagsBehind(c.HA.Timestamp) && (!h.SampleTime.Known() || lagsBehind(h.SampleTime))
}

// HAArmed reports whether HA has guests, and acts on them.
func (c *Cluster) HAArmed() bool { return c.HA != nil && c.HA.Resources > 0 && c.HA.Disarmed == "" }
