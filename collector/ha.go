package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func haMetrics(c *catalog) fill {
	cluster, host, guest := c.subject("pve_cluster"), c.subject("pve_cluster", "pve_host"), c.subject("pve_cluster", "vmid", "sid")
	var (
		resources = cluster.gauge("cluster_ha_resources", "Guests that are configured in HA. With none, the manager and the LRMs may rest.")
		manager   = cluster.gauge("cluster_ha_manager_info", "The host that last ran the HA manager.", "pve_host")
		managed   = cluster.gauge("cluster_ha_manager_timestamp_seconds", "The HA manager's last sign of life.")

		maintenance = host.gauge("host_maintenance", "Whether the host is in HA maintenance, or has been asked to enter it.")
		hostState   = host.gauge("host_ha_state", "1, with the host's state in HA: online, maintenance, unknown, fence or gone.", "state")
		lrm         = host.gauge("host_ha_lrm_info", "Mode and state of the host's local resource manager. wait_for_agent_lock is normal when it is idle.", "mode", "state")
		lrmTime     = host.gauge("host_ha_lrm_timestamp_seconds", "The local resource manager's last sign of life.")

		state     = guest.gauge("guest_ha_state", "1, with the state of the guest's HA service, such as started, fence or error.", "state")
		requested = guest.gauge("guest_ha_requested_state", "1, with the state that HA is asked to keep: started, stopped, disabled or ignored.", "state")
	)
	return eachProxmox(func(w *writer, name string, c *proxmox.Cluster) {
		if c.HA == nil {
			return
		}
		o := cluster.of(w, name)
		o.set(resources, float64(c.HA.Resources))
		o.named(manager, c.HA.Manager)
		o.reading(managed, c.HA.Timestamp)
		for i := range c.Hosts {
			h := &c.Hosts[i]
			o := host.of(w, name, h.Name)
			o.reading(maintenance, h.Maintenance.Float())
			o.named(hostState, h.HAState)
			o.named(lrm, string(h.LRM.Mode), string(h.LRM.State))
			o.reading(lrmTime, h.LRM.Timestamp.Float)
		}
		for i := range c.Guests {
			if g := &c.Guests[i]; g.HAState != "" || g.HARequested != "" {
				o := guest.of(w, name, strconv.Itoa(g.VMID), g.SID())
				o.named(state, g.HAState)
				o.named(requested, g.HARequested)
			}
		}
	})
}
