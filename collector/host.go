package collector

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func hostMetrics(c *catalog) fill {
	cluster, host := c.subject("pve_cluster"), c.subject("pve_cluster", "pve_host")
	var (
		quorate   = cluster.gauge("cluster_quorate", "Whether the host that was read has quorum. 1 on a standalone host.")
		imbalance = cluster.gauge("cluster_imbalance_ratio", "Spread of the usable hosts' loads, as the HA balancer computes it in dynamic mode. Its default threshold is 0.3.")
		qdevice   = cluster.gauge("cluster_qdevice_connected", "Whether the QDevice is connected. No series without one.")

		info         = host.gauge("host_info", "A host. The subscription level is empty without a subscription.", "address", "subscription_level")
		state        = host.gauge("host_state", "1 for the host's state: online, offline or unknown. Without quorum, peers that seem offline are unknown.", "state")
		sampled      = host.gauge("host_sample_timestamp_seconds", "When the host last wrote its statistics.")
		booted       = host.gauge("host_boot_timestamp_seconds", "When the host booted.")
		load1        = host.gauge("host_load1", "Load average over one minute.")
		cpus         = host.gauge("host_cpu_capacity_cores", "Logical CPUs.")
		cpuUsed      = host.gauge("host_cpu_usage_cores", "CPUs in use, over about 10 seconds.")
		iowait       = host.gauge("host_cpu_iowait_ratio", "Share of CPU time spent waiting for I/O.")
		memory       = host.gauge("host_memory_capacity_bytes", "Physical memory.")
		memoryUsed   = host.gauge("host_memory_usage_bytes", "Memory in use, as Proxmox shows it.")
		available    = host.gauge("host_memory_available_bytes", "Memory that the kernel could hand out without swapping. PVE 9 and later.")
		arc          = host.gauge("host_zfs_arc_bytes", "Size of the ZFS cache. PVE 9 and later.")
		swap         = host.gauge("host_swap_capacity_bytes", "Swap space.")
		swapUsed     = host.gauge("host_swap_usage_bytes", "Swap space in use.")
		disk         = host.gauge("host_rootfs_capacity_bytes", "Size of the root file system.")
		diskUsed     = host.gauge("host_rootfs_usage_bytes", "Space in use on the root file system.")
		received     = host.counter("host_network_receive_bytes_total", "Traffic received on physical interfaces.")
		sent         = host.counter("host_network_transmit_bytes_total", "Traffic sent on physical interfaces.")
		pressure     = host.gauge("host_pressure_ratio", "Share of time in which some or all tasks were stalled on a resource. PVE 9 and later.", "resource", "stall")
		guests       = host.gauge("host_guests", "Guests on the host, without templates.", "kind", "state")
		cpuGiven     = host.gauge("host_cpu_allocation_ratio", "CPUs of the running guests over the host's.")
		memoryGiven  = host.gauge("host_memory_allocation_ratio", "Memory capacity of the running guests over the host's.")
		version      = host.gauge("host_version_info", "Version of Proxmox VE on the host.", "release", "version")
		subscription = host.gauge("host_subscription_state", "1, with the state of the host's subscription, such as active or notfound.", "state")
		due          = host.gauge("host_subscription_next_due_timestamp_seconds", "When the subscription must be renewed.")
	)
	return eachProxmox(func(w *writer, name string, c *proxmox.Cluster) {
		o := cluster.of(w, name)
		o.is(quorate, c.Quorate)
		o.reading(imbalance, c.Imbalance())
		if c.Quorum != nil && c.Quorum.Device != nil {
			o.reading(qdevice, c.Quorum.Device.Connected.Float())
		}
		for i := range c.Hosts {
			h, s := &c.Hosts[i], &c.Hosts[i].Stats
			o := host.of(w, name, h.Name)
			o.set(info, 1, h.Address, h.Level)
			o.oneOf(state, h.State, proxmox.Offline, proxmox.Online, proxmox.Unknown)
			o.reading(sampled, h.SampleTime)
			o.reading(booted, s.Started)
			o.reading(load1, s.Load1)
			o.reading(cpus, s.CPUs)
			o.reading(cpuUsed, s.CoresUsed())
			o.reading(iowait, s.IOWait)
			o.reading(memory, s.MemoryTotal)
			o.reading(memoryUsed, s.MemoryUsed)
			o.reading(available, s.MemoryAvailable)
			o.reading(arc, s.ARC)
			o.reading(swap, s.SwapTotal)
			o.reading(swapUsed, s.SwapUsed)
			o.reading(disk, s.DiskTotal)
			o.reading(diskUsed, s.DiskUsed)
			o.reading(received, s.NetReceived)
			o.reading(sent, s.NetSent)
			o.pressure(pressure, &s.Pressure)
			for _, class := range slices.SortedFunc(maps.Keys(h.GuestCounts), compareClasses) {
				o.set(guests, float64(h.GuestCounts[class]), class.Kind, class.State)
			}
			o.reading(cpuGiven, h.CPUAllocation)
			o.reading(memoryGiven, h.MemoryAllocation)
			if v := h.Version; v != nil {
				o.named(version, v.Release, v.Version)
			}
			if sub := h.Subscription; sub != nil {
				o.named(subscription, sub.Status)
				o.reading(due, sub.NextDue)
			}
		}
	})
}

func compareClasses(a, b proxmox.GuestClass) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.State, b.State))
}

func (o *object) pressure(m *metric, p *proxmox.Pressure) {
	percent := maybe.Of(100)
	o.reading(m, p.CPUFull.Div(percent), "cpu", "full")
	o.reading(m, p.CPUSome.Div(percent), "cpu", "some")
	o.reading(m, p.IOFull.Div(percent), "io", "full")
	o.reading(m, p.IOSome.Div(percent), "io", "some")
	o.reading(m, p.MemoryFull.Div(percent), "memory", "full")
	o.reading(m, p.MemorySome.Div(percent), "memory", "some")
}
