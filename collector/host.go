package collector

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func hostMetrics(c *expo.Catalog) fill {
	cluster, host := c.Subject("pve_cluster"), c.Subject("pve_cluster", "pve_host")
	var (
		quorate = cluster.Gauge("cluster_quorate",
			"Whether the cluster has quorum, as seen by the host that the exporter reads. 1 on a standalone host.")
		imbalance = cluster.Gauge("cluster_imbalance_ratio",
			"How unevenly the hosts are loaded, as the HA balancer computes it in dynamic mode. The balancer's default threshold is 0.3.")
		qdevice   = cluster.Gauge("cluster_qdevice_connected", "Whether the QDevice is connected. No series without one.")
		hasDevice = cluster.Gauge("cluster_qdevice_configured", "Whether the cluster has a QDevice. No series if the API shows none, as it also does when the device's daemon is dead.")
		votes     = cluster.Gauge("cluster_host_votes", "Votes of all hosts, without a QDevice's. No series for a standalone host.")

		info        = host.Gauge("host_info", "A host. The subscription level is empty without a subscription.", "address", "subscription_level")
		state       = host.Gauge("host_state", "1 for the host's state: online, offline or unknown. Without quorum, peers that seem offline are unknown.", "state")
		unreadable  = host.Gauge("host_unreadable", "1 for each part whose calls fail for an online host or its guests. API only.", "part")
		sampled     = host.Gauge("host_sample_timestamp_seconds", "When the host last wrote its statistics.")
		booted      = host.Gauge("host_boot_timestamp_seconds", "When the host booted.")
		load1       = host.Gauge("host_load1", "Load average over one minute.")
		cpus        = host.Gauge("host_cpu_capacity_cores", "Logical CPUs.")
		cpuUsed     = host.Gauge("host_cpu_usage_cores", "CPUs in use, over about 10 seconds.")
		iowait      = host.Gauge("host_cpu_iowait_ratio", "Share of CPU time spent waiting for I/O.")
		memory      = host.Gauge("host_memory_capacity_bytes", "Physical memory.")
		memoryUsed  = host.Gauge("host_memory_usage_bytes", "Memory in use, as Proxmox shows it.")
		available   = host.Gauge("host_memory_available_bytes", "Memory that the kernel could hand out without swapping. PVE 9 and later.")
		arc         = host.Gauge("host_zfs_arc_bytes", "Size of the ZFS cache. PVE 9 and later.")
		swap        = host.Gauge("host_swap_capacity_bytes", "Swap space.")
		swapUsed    = host.Gauge("host_swap_usage_bytes", "Swap space in use.")
		disk        = host.Gauge("host_rootfs_capacity_bytes", "Size of the root file system.")
		diskUsed    = host.Gauge("host_rootfs_usage_bytes", "Space in use on the root file system.")
		received    = host.Counter("host_network_receive_bytes_total", "Traffic received on physical interfaces.")
		sent        = host.Counter("host_network_transmit_bytes_total", "Traffic sent on physical interfaces.")
		pressure    = host.Gauge("host_pressure_ratio", "Share of time in which some or all tasks were stalled on a resource. PVE 9 and later.", "resource", "stall")
		guests      = host.Gauge("host_guests", "Guests on the host, without templates.", "kind", "state")
		cpuGiven    = host.Gauge("host_cpu_allocation_ratio", "CPUs of the running guests, divided by the host's CPUs.")
		memoryGiven = host.Gauge("host_memory_allocation_ratio",
			"Configured memory of the running and paused guests, divided by the host's memory.")
		promised = host.Gauge("host_memory_promised_ratio",
			"VM memory that ballooning cannot reclaim, divided by the host's memory. Leaves out containers, and VMs whose config is unknown.")
		version      = host.Gauge("host_version_info", "Version of Proxmox VE on the host.", "release", "version")
		subscription = host.Gauge("host_subscription_state", "1, with the state of the host's subscription, such as active or notfound.", "state")
		due          = host.Gauge("host_subscription_next_due_timestamp_seconds", "When the subscription must be renewed.")
	)
	return eachProxmox(func(w *expo.Writer, name string, c *proxmox.Cluster) {
		o := cluster.Of(w, name)
		o.Is(quorate, c.Quorate)
		o.Reading(imbalance, c.Imbalance())
		if q := c.Quorum; q != nil && !c.Standalone {
			o.Reading(votes, maybe.Of(float64(q.HostVotes())).NonZero())
			o.Reading(hasDevice, maybe.Is(q.Device != nil).Float().If(!q.DeviceUnsure))
			if q.Device != nil {
				o.Reading(qdevice, q.Device.Connected.Float())
			}
		}
		for i := range c.Hosts {
			h, s := &c.Hosts[i], &c.Hosts[i].Stats
			o := host.Of(w, name, h.Name)
			o.Set(info, 1, h.Address, h.Level)
			o.OneOf(state, h.State, proxmox.Offline, proxmox.Online, proxmox.Unknown)
			for _, u := range h.Unreadable {
				o.Set(unreadable, 1, u.Part)
			}
			o.Reading(sampled, h.SampleTime)
			o.Reading(booted, s.Started)
			o.Reading(load1, s.Load1)
			o.Reading(cpus, s.CPUs)
			o.Reading(cpuUsed, s.CoresUsed())
			o.Reading(iowait, s.IOWait)
			o.Reading(memory, s.MemoryTotal)
			o.Reading(memoryUsed, s.MemoryUsed)
			o.Reading(available, s.MemoryAvailable)
			o.Reading(arc, s.ARC)
			o.Reading(swap, s.SwapTotal)
			o.Reading(swapUsed, s.SwapUsed)
			o.Reading(disk, s.DiskTotal)
			o.Reading(diskUsed, s.DiskUsed)
			o.Reading(received, s.NetReceived)
			o.Reading(sent, s.NetSent)
			writePressure(&o, pressure, &s.Pressure)
			for _, class := range slices.SortedFunc(maps.Keys(h.GuestCounts), compareClasses) {
				o.Set(guests, float64(h.GuestCounts[class]), class.Kind, class.State)
			}
			o.Reading(cpuGiven, h.CPUAllocation)
			o.Reading(memoryGiven, h.MemoryAllocation)
			o.Reading(promised, h.PromisedMemory.Div(s.MemoryTotal))
			if v := h.Version; v != nil {
				o.Named(version, v.Release, v.Version)
			}
			if sub := h.Subscription; sub != nil {
				o.Named(subscription, sub.Status)
				o.Reading(due, sub.NextDue)
			}
		}
	})
}

func compareClasses(a, b proxmox.GuestClass) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.State, b.State))
}

func writePressure(o *expo.Object, m *expo.Metric, p *proxmox.Pressure) {
	percent := maybe.Of(100)
	o.Reading(m, p.CPUFull.Div(percent), "cpu", "full")
	o.Reading(m, p.CPUSome.Div(percent), "cpu", "some")
	o.Reading(m, p.IOFull.Div(percent), "io", "full")
	o.Reading(m, p.IOSome.Div(percent), "io", "some")
	o.Reading(m, p.MemoryFull.Div(percent), "memory", "full")
	o.Reading(m, p.MemorySome.Div(percent), "memory", "some")
}
