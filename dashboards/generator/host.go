package generator

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	oneHost = proxmox + `, pve_host="$pve_host"`

	noStatistics = "The host is down or silent"
	noHA         = "Not in HA"
)

func hostBoard() Board {
	return Board{
		Name: "host", title: "Host", whyEmpty: noStatistics,
		variables: []*dashboard.QueryVariableBuilder{pveClusterVariable(), variable("pve_host", "Host", proxmox.series("host_state"))},
		rows: []row{
			{"How is this host, and can it go down?", append(hostFigures(),
				hostFacts().sized(16, 5), gapList(oneHost).sized(8, 5), guestList(oneHost))},
			{"Load", oneHostGraphs()},
			{"Guests", append(guestGraphs(oneHost), nodesOnHost())},
			{"Storages and disks", append(hostStorages(), zfsList(oneHost), diskList(oneHost))},
			{"Health", slices.Concat([]panel{hostHealthList(oneHost).sized(24, 4)}, hostHA(), []panel{hostSubscription()})},
		},
	}
}

func ofHost(metric string) string { return oneHost.gauge("pve_host", metric) }

func hostFigures() []panel {
	return []panel{
		figure("Online", "Whether the cluster sees the host as online.", verdict("no", "yes"), hostOnline(oneHost, "pve_host")).orElse(noProxmox),
		figure("Can be rebooted", "The answer of pvestack_exporter report --host.", answers(),
			rebootAnswer(oneHost, "pve_host")).orElse("Needs the placement collector"),
		figure("CPU in use", "CPUs in use over the host's logical CPUs.", fullness(),
			oneHost.share("pve_host", "host_cpu_usage_cores", "host_cpu_capacity_cores")),
		figure("Memory in use", "As Proxmox shows it, with the ZFS cache.", fullness(),
			oneHost.share("pve_host", "host_memory_usage_bytes", "host_memory_capacity_bytes")),
		figure("Root file system", "Space in use over its size.", fullness(),
			oneHost.share("pve_host", "host_rootfs_usage_bytes", "host_rootfs_capacity_bytes")),
		figure("Uptime", "Time since the host booted.", duration(), "time() - "+ofHost("host_boot_timestamp_seconds")),
	}
}

func hostFacts() panel {
	return list("Host", "Given is the running guests' capacity over the host's. Promised is what ballooning cannot take back.",
		[]string{"pve_host", "address", "version"},
		labelsOf(oneHost.newest("pve_host", "address", "host_info")),
		labelsOf(oneHost.newest("pve_host", "version", "host_version_info")),
		column{"Maintenance", yesOrNo(), ofHost("host_maintenance")},
		column{"CPU given", ratio(), ofHost("host_cpu_allocation_ratio")},
		column{"Memory given", ratio(), ofHost("host_memory_allocation_ratio")},
		column{"Memory promised", ratio(), ofHost("host_memory_promised_ratio")},
	).orElse(noProxmox)
}

func oneHostGraphs() []panel {
	return []panel{
		graph("CPU and load", "The load counts tasks that run, or wait for a CPU or a disk, over one minute.", number(),
			line{"logical CPUs", ofHost("host_cpu_capacity_cores")},
			line{"CPUs in use", ofHost("host_cpu_usage_cores")},
			line{"load", ofHost("host_load1")}),
		graph("Pressure", "Share of time in which some tasks waited. Before PVE 9 there is only iowait, a share of CPU time.", ratio(),
			line{"{{resource}}", oneHost.gauge("resource", "host_pressure_ratio", `stall="some"`)},
			line{"iowait", ofHost("host_cpu_iowait_ratio")}),
		graph("Memory", "In use includes the ZFS cache, most of which gives way to guests. The cache and Available need PVE 9.", size(),
			line{"physical", ofHost("host_memory_capacity_bytes")},
			line{"in use", ofHost("host_memory_usage_bytes")},
			line{"available", ofHost("host_memory_available_bytes")},
			line{"ZFS cache", ofHost("host_zfs_arc_bytes")}).sized(8, 8),
		graph("Swap", "Swap that is in use does no harm while the pressure on memory is low.", size(),
			line{"size", ofHost("host_swap_capacity_bytes")},
			line{"in use", ofHost("host_swap_usage_bytes")}).sized(8, 8),
		graph("Traffic", "On physical interfaces.", bandwidth(),
			line{"in", oneHost.rate("pve_host", "host_network_receive_bytes_total")},
			line{"out", oneHost.rate("pve_host", "host_network_transmit_bytes_total")}).sized(8, 8),
	}
}

func nodesOnHost() panel {
	total := func(metric, resource string) string { return oneHost.gauge("kube_cluster", metric, resource) }
	return list("Kubernetes on this host", "The nodes of each Kubernetes cluster here, and the sums for their pods.",
		[]string{"kube_cluster"},
		column{"Nodes", number(), oneHost.gauge("kube_cluster", "placement_nodes")},
		column{"Pods", number(), oneHost.gauge("kube_cluster", "placement_pods")},
		column{"CPU requested", cores(), total("placement_resource_requests", cpu)},
		column{"CPU limits", cores(), total("placement_resource_limits", cpu)},
		column{"Memory requested", size(), total("placement_resource_requests", memory)},
		column{"Memory limits", size(), total("placement_resource_limits", memory)},
	).sized(24, 5).orElse(noPlacement)
}

func hostStorages() []panel {
	used := oneHost.share("storage", "storage_usage_bytes", "storage_capacity_bytes")
	return []panel{
		list("Storages", "The storages that are enabled on this host, shared ones too.",
			[]string{"storage", "kind", "content"},
			labelsOf(oneHost.newest("storage", "kind, content", "storage_info")),
			column{"Active", verdict("no", "yes"), oneHost.gauge("storage", "storage_active")},
			column{"Size", size(), oneHost.gauge("storage", "storage_capacity_bytes")},
			column{"In use", fullness(), used},
		).sized(12, 8),
		graph("Storages over time", "Space in use over the size, for the ten fullest.", ratio(), line{"{{storage}}", topTen(used)}),
	}
}

func hostHA() []panel {
	alive := func(expr string) string { return "time() - " + expr + " < bool 120" }
	return allOrElse(noHA,
		list("HA agent of this host", "The local resource manager. Its state wait_for_agent_lock is normal while it has no HA guest.",
			[]string{"pve_host", "mode", "state"},
			labelsOf(oneHost.newest("pve_host", "mode, state", "host_ha_lrm_info")),
			column{"Seen within 2 minutes", yesOrNo(), alive(ofHost("host_ha_lrm_timestamp_seconds"))},
		).sized(10, 4),
		list("HA manager", "The host that last ran the cluster's HA manager, which may rest while HA has no guest.",
			[]string{"pve_host"},
			column{"Seen within 2 minutes", yesOrNo(), by("max", "pve_host", fmt.Sprintf("%s * on (pve_cluster) group_left () (%s)",
				proxmox.newest("pve_cluster", "pve_host", "cluster_ha_manager_info"),
				alive(proxmox.gauge("pve_cluster", "cluster_ha_manager_timestamp_seconds"))))},
		).sized(7, 4),
	)
}

func hostSubscription() panel {
	return list("Subscription", "The state notfound is a host without one.",
		[]string{"pve_host", "state"},
		labelsOf(oneHost.newest("pve_host", "state", "host_subscription_state")),
		since("Renewal", ofHost("host_subscription_next_due_timestamp_seconds")),
	).sized(7, 4).orElse(needsAPI)
}
