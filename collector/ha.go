package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func haMetrics(c *expo.Catalog) fill {
	cluster, host, guest := c.Subject("pve_cluster"), c.Subject("pve_cluster", "pve_host"), c.Subject("pve_cluster", "vmid", "sid")
	var (
		resources = cluster.Gauge("cluster_ha_resources",
			"Guests that are configured in HA. With none, it is normal for the HA services to be idle.")
		armed   = cluster.Gauge("cluster_ha_armed", "0 while HA is disarmed: it then fences no host, recovers no guest and ignores maintenance.")
		manager = cluster.Gauge("cluster_ha_manager_info", "The host that last ran the HA manager.", "pve_host")
		managed = cluster.Gauge("cluster_ha_manager_timestamp_seconds", "The HA manager's last sign of life.")

		maintenance = host.Gauge("host_maintenance", "Whether the host is in HA maintenance, or has been asked to enter it.")
		asked       = host.Gauge("host_maintenance_requested", "Whether an operator has asked for maintenance. It is 0 in the maintenance that a shutdown starts by itself.")
		hostState   = host.Gauge("host_ha_state", "1, with the host's state in HA: online, maintenance, unknown, fence or gone.", "state")
		lrm         = host.Gauge("host_ha_lrm_info", "Mode and state of the host's local resource manager. wait_for_agent_lock is normal when it is idle.", "mode", "state")
		lrmTime     = host.Gauge("host_ha_lrm_timestamp_seconds", "The local resource manager's last sign of life.")

		state     = guest.Gauge("guest_ha_state", "1, with the state of the guest's HA service, such as started, fence or error.", "state")
		requested = guest.Gauge("guest_ha_requested_state", "1, with the state that HA is asked to keep: started, stopped, disabled or ignored.", "state")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		if c.HA == nil {
			return
		}
		o := cluster.Of(w, name)
		o.Set(resources, float64(c.HA.Resources))
		o.Reading(armed, maybe.Is(c.HA.Disarmed == "").Float())
		o.Named(manager, c.HA.Manager)
		o.Reading(managed, c.HA.Timestamp)
		for i := range c.Hosts {
			h := &c.Hosts[i]
			o := host.Of(w, name, h.Name)
			o.Reading(maintenance, h.Maintenance.Float())
			o.Reading(asked, h.MaintenanceRequested.Float())
			o.Named(hostState, h.HAState)
			o.Named(lrm, string(h.LRM.Mode), string(h.LRM.State))
			o.Reading(lrmTime, h.LRM.Timestamp.Float)
		}
		for i := range c.Guests {
			if g := &c.Guests[i]; g.HAState != "" || g.HARequested != "" {
				o := guest.Of(w, name, strconv.Itoa(g.VMID), g.SID())
				o.Named(state, g.HAState)
				o.Named(requested, g.HARequested)
			}
		}
	})
}

func haCollector() collector {
	return collector{name: "ha", help: "Proxmox HA", declare: haMetrics, proxmox: []string{proxmox.PartStatus, proxmox.PartHA}}
}
