package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func cephMetrics(c *expo.Catalog) fill {
	cluster := c.Subject("pve_cluster")
	var (
		health = cluster.Gauge("ceph_health", "1 for Ceph's health: ok, warn or error.", "status")
		check  = cluster.Gauge("ceph_check", "1 for each health check that is raised and not muted. The severity is warn or error.", "check", "severity")
		groups = cluster.Gauge("ceph_placement_groups", "Placement groups that are clean, unclean (they still serve I/O) or inactive (they do not). No series without a manager.", "state")
		flags  = cluster.Gauge("ceph_flag", "1 for each flag that is set for the whole Ceph, such as noout or pauserd.", "flag")
		osds   = cluster.Gauge("ceph_osds", "OSDs that are up or down, on each host that has some. The host is empty if it is not in the cluster.", "pve_host", "state")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		status := c.Ceph.Status
		if status == nil {
			return
		}
		o := cluster.Of(w, name)
		o.OneOf(health, status.Health, proxmox.CephError, proxmox.CephOK, proxmox.CephWarn)
		for _, raised := range status.Checks {
			if !raised.Muted {
				o.Set(check, 1, raised.Name, raised.Severity)
			}
		}
		for _, flag := range c.Ceph.Flags() {
			if !proxmox.IsCephFeature(flag) {
				o.Set(flags, 1, flag)
			}
		}
		if status.ManagerUp {
			clean, unclean, inactive := status.CountGroups()
			o.Set(groups, float64(clean), "clean")
			o.Set(groups, float64(inactive), "inactive")
			o.Set(groups, float64(unclean), "unclean")
		}
		if c.Ceph.Layout != nil {
			writeOSDs(&o, osds, c.Ceph.Layout.OSDs)
		}
	})
}

func writeOSDs(o *expo.Object, m *expo.Metric, osds []*proxmox.OSD) {
	var hosts []string
	all, up := map[string]float64{}, map[string]float64{}
	for _, osd := range osds {
		if all[osd.Host] == 0 {
			hosts = append(hosts, osd.Host)
		}
		all[osd.Host]++
		if osd.Up {
			up[osd.Host]++
		}
	}
	for _, host := range hosts {
		o.Set(m, all[host]-up[host], host, "down")
		o.Set(m, up[host], host, "up")
	}
}
