package stack

import (
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// MoveGuest migrates a guest. Its old host gains the memory that it uses, and its new host loses all that it may use.
type MoveGuest struct {
	PVECluster string
	VMID       int
	To         string
}

func (m MoveGuest) apply(d *draft) error {
	c, g, err := d.guest(m.PVECluster, m.VMID)
	if err != nil {
		return err
	}
	_, to, err := d.host(m.PVECluster, m.To)
	if err != nil {
		return err
	}
	releaseMemory(c.Host(g.Host), g)
	takeMemory(to, g)
	// Proxmox turns a replication job round when its guest moves to its target.
	for i := range c.Replications {
		if job := &c.Replications[i]; job.VMID == g.VMID {
			job.Source = m.To
			if job.Target == m.To {
				job.Target = g.Host
			}
		}
	}
	g.Host = m.To
	return nil
}

// StopGuest shuts a guest down, through HA if that manages it.
type StopGuest struct {
	PVECluster string
	VMID       int
}

func (s StopGuest) apply(d *draft) error {
	c, g, err := d.guest(s.PVECluster, s.VMID)
	if err != nil {
		return err
	}
	releaseMemory(c.Host(g.Host), g)
	if g.HAManaged() {
		g.HARequested = proxmox.Stopped
		g.HAState = proxmox.Stopped
		g.Expected = maybe.No
	}
	g.State = proxmox.Stopped
	g.Stats = proxmox.GuestStats{Usage: proxmox.Usage{CPUs: g.Stats.CPUs, MemoryTotal: g.Stats.MemoryTotal, DiskTotal: g.Stats.DiskTotal}}
	return nil
}

// EndTask lets the task end that holds a guest's lock.
type EndTask struct {
	PVECluster string
	VMID       int
}

func (e EndTask) apply(d *draft) error {
	_, g, err := d.guest(e.PVECluster, e.VMID)
	if err == nil {
		g.Lock = ""
	}
	return err
}

// AddGuest takes the memory of a new guest from a host. It leaves no record of the
// guest, which the model would suspect of being a node or a storage's server.
type AddGuest struct {
	PVECluster, Host string
	MemoryBytes      float64
}

func (a AddGuest) apply(d *draft) error {
	_, h, err := d.host(a.PVECluster, a.Host)
	if err == nil {
		h.Stats.MemoryUsed = h.Stats.MemoryUsed.Add(maybe.Of(a.MemoryBytes))
	}
	return err
}

func takeMemory(h *proxmox.Host, g *proxmox.Guest) {
	if g.HoldsMemory() != maybe.No {
		h.Stats.MemoryUsed = h.Stats.MemoryUsed.Add(g.Stats.MemoryTotal)
	}
}

func releaseMemory(h *proxmox.Host, g *proxmox.Guest) {
	h.Stats.MemoryUsed = h.Stats.MemoryUsed.Sub(maybe.Of(min(MemoryFreedBy(g), h.Stats.MemoryUsed.Value())))
}

// MemoryFreedBy returns the bytes that a host is sure to gain when the guest leaves it or stops.
func MemoryFreedBy(g *proxmox.Guest) float64 {
	if g.HoldsMemory() != maybe.Yes {
		return 0
	}
	return min(g.Stats.MemoryOnHost.Or(g.Stats.MemoryUsed).Value(), g.Stats.MemoryTotal.Value())
}
