package guests

import "github.com/pvestack/pvestack_exporter/internal/proxmox"

// HostsAfter returns the host of every service after an event, stopped ones included.
func (c *Cluster) HostsAfter(loss bool, names []string) map[string]string {
	m := c.newManager(c.find(names...), true)
	if loss {
		m.lose(c.find(names...))
	} else {
		m.playRounds(func(h *host) bool { return h.State != proxmox.Online })
	}
	hosts := map[string]string{}
	for i, s := range c.services {
		hosts[s.sid] = m.places[i].host.Name
	}
	return hosts
}
