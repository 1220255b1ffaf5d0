package pvetest

// What follows changes a cluster as an operator would. For one that is being
// served, call it in Server.Update. Nothing here checks whether Proxmox would agree.

// Migrate moves a guest and its memory. A replication job to the target reverses.
func (c *Cluster) Migrate(vmid int, target string) {
	g := c.Guest(vmid)
	for i := range c.Replications {
		if r := &c.Replications[i]; r.VMID == vmid && r.Target == target {
			r.Target = g.Host
		}
	}
	c.countMemory(g, -1)
	g.Host = target
	c.countMemory(g, 1)
}

// StopGuest stops a guest, and frees its memory.
func (c *Cluster) StopGuest(vmid int) { c.setState(c.Guest(vmid), "stopped") }

// StartGuest starts a guest.
func (c *Cluster) StartGuest(vmid int) { c.setState(c.Guest(vmid), "") }

// StopHost shuts a host down, with the guests that are still on it.
func (c *Cluster) StopHost(name string) {
	for i := range c.Guests {
		if g := &c.Guests[i]; g.Host == name {
			c.setState(g, "stopped")
		}
	}
	c.Host(name).Offline = true
}

func (c *Cluster) setState(g *Guest, state string) {
	c.countMemory(g, -1)
	g.State = state
	c.countMemory(g, 1)
}

func (c *Cluster) countMemory(g *Guest, sign int64) {
	if !g.stopped() {
		c.Host(g.Host).MemoryUsed += sign * g.MemoryUsed
	}
}
