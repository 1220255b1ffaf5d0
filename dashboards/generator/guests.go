package generator

import "fmt"

// These panels show many guests: those of the cluster or of one host, as the scope of guest_info says.

// among keeps the series of the scope's guests, without templates.
func among(s scope, expr string) string {
	return fmt.Sprintf("(%s) and on (vmid) %s", expr, s.series("guest_info", `template="false"`))
}

// named adds the guest's name and not its host, so that a migration splits no line.
func named(expr string) string {
	return fmt.Sprintf("%s * on (vmid) group_left (name) %s", expr, proxmox.newest("vmid", "name", "guest_info"))
}

func guestShare(part, whole string) string { return proxmox.share("vmid", part, whole) }

func guestList(s scope) panel {
	gauge := func(metric string, matchers ...string) string { return among(s, guestGauge(metric, matchers...)) }
	return list("Guests", "All guests but templates. A healthy VM's memory in use often passes its capacity, so judge it by pressure. "+
		"Proxmox knows the use of a container's disk only.",
		[]string{"name", "pve_host", "kind", "vmid"},
		labelsOf(s.newest("vmid", "name, pve_host, kind", "guest_info", `template="false"`)),
		column{"Running", yesOrNo(), gauge("guest_running")},
		column{"Should run", yesOrNo(), gauge("guest_expected_running")},
		column{"CPUs", number(), gauge("guest_cpu_capacity_cores")},
		column{"CPU in use", ratio(), among(s, guestShare("guest_cpu_usage_cores", "guest_cpu_capacity_cores"))},
		column{"Memory", size(), gauge("guest_memory_capacity_bytes")},
		column{"Memory in use", ratio(), among(s, guestShare("guest_memory_usage_bytes", "guest_memory_capacity_bytes"))},
		column{"Disk", size(), gauge("guest_disk_capacity_bytes")},
		column{"Disk in use", fullness(), among(s, guestShare("guest_disk_usage_bytes", "guest_disk_capacity_bytes"))},
		column{"Worst pressure", pressure(), gauge("guest_pressure_ratio", `stall="some"`)},
		column{"Snapshots", number(), gauge("guest_snapshots")},
	).sized(24, 12).orElse(nothingToList)
}

func guestGraphs(s scope) []panel {
	busiest := func(title, what string, f format, expr string) panel {
		return graph(title, what+", for the ten guests with the highest peak.", f, line{"{{name}} ({{vmid}})", named(topTen(among(s, expr)))})
	}
	both := func(in, out string) string { return proxmox.rate("vmid", in) + " + " + proxmox.rate("vmid", out) }
	return allOrElse(noGuestRuns,
		busiest("Guest CPU", "CPUs in use", cores(), guestGauge("guest_cpu_usage_cores")),
		busiest("Guest memory", "Memory in use, as Proxmox shows it", size(), guestGauge("guest_memory_usage_bytes")),
		busiest("Guest traffic", "Received and sent", bandwidth(),
			both("guest_network_receive_bytes_total", "guest_network_transmit_bytes_total")),
		busiest("Guest disk I/O", "Read and written", bandwidth(), both("guest_disk_read_bytes_total", "guest_disk_written_bytes_total")),
		busiest("Guest pressure", "Share of time in which tasks waited for CPU, memory or I/O", ratio(),
			guestGauge("guest_pressure_ratio", `stall="some"`)).orElse(needsPVE9),
		busiest("Containers' disks", "Share of the root disk that is in use", ratio(),
			guestShare("guest_disk_usage_bytes", "guest_disk_capacity_bytes")).orElse("No container runs"),
	)
}

func oversizedGuests() panel {
	cpuGiven, cpuPeak := guestGauge("guest_cpu_capacity_cores"), proxmox.peak("vmid", "guest_cpu_usage_cores")
	memoryGiven, memoryPeak := guestGauge("guest_memory_capacity_bytes"), proxmox.peak("vmid", "guest_memory_usage_bytes")
	oversized := func(expr string) string {
		return fmt.Sprintf("(%s) and on (vmid) ((%s > 1) > 2 * %s or %s > 2 * %s) and on (vmid) %s == 1",
			expr, cpuGiven, cpuPeak, memoryGiven, memoryPeak, guestGauge("guest_running"))
	}
	return list("Oversized guests", "Running guests whose peak in the time range is under half of their memory, or of two or more CPUs. "+
		"Choose a range that holds their busiest time. A VM without a balloon driver seems to use all its memory.",
		[]string{"name", "pve_host", "vmid"},
		labelsOf(oversized(proxmox.newest("vmid", "name, pve_host", "guest_info"))),
		column{"CPU given", cores(), oversized(cpuGiven)},
		column{"CPU peak", cores(), oversized(cpuPeak)},
		column{"Memory given", size(), oversized(memoryGiven)},
		column{"Memory peak", size(), oversized(memoryPeak)},
		column{"Memory to spare", size(), oversized("clamp_min(" + memoryGiven + " - " + memoryPeak + ", 0)")},
	).orElse(nothingToList)
}

func replicationList(s scope) panel {
	const key = "vmid, replication_job"
	return list("Replication", "Storage replication jobs. "+
		"An empty cell under Last success is a job that has never worked, or whose state cannot be read.",
		[]string{"name", "pve_host", "target_host", "replication_job", "vmid"},
		labelsOf(named(s.newest(key, "pve_host, target_host", "replication_info"))),
		column{"Enabled", yesOrNo(), s.gauge(key, "replication_enabled")},
		column{"Failures", faults(), s.gauge(key, "replication_consecutive_failures")},
		since("Last success", s.gauge(key, "replication_last_sync_timestamp_seconds")),
		since("Last try", s.gauge(key, "replication_last_try_timestamp_seconds")),
		column{"Took", duration(), s.gauge(key, "replication_duration_seconds")},
	).sized(24, 6).orElse("No replication job")
}
