package generator

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const proxmox scope = `pve_cluster="$pve_cluster"`

func proxmoxBoard() Board {
	return Board{
		Name: "proxmox", title: "Proxmox", whyEmpty: noProxmox,
		variables: []*dashboard.QueryVariableBuilder{pveClusterVariable()},
		rows: []row{
			{"Is anything running out, or failing?", slices.Concat(
				proxmoxFigures(), healthFigures(), []panel{hostList(), guestList(proxmox), storageList(), storageBars()})},
			{"Guests", append(guestGraphs(proxmox), oversizedGuests(), replicationList(proxmox))},
			{"Hosts", hostGraphs()},
			{"Health", append([]panel{hostHealthList(proxmox), zfsList(proxmox), diskList(proxmox)}, cephPanels()...)},
		},
	}
}

func hostGauge(metric string, matchers ...string) string {
	return proxmox.gauge("pve_host", metric, matchers...)
}

func guestGauge(metric string, matchers ...string) string {
	return proxmox.gauge("vmid", metric, matchers...)
}

func hostCPU() string {
	return hostGauge("host_cpu_usage_cores") + " / " + hostGauge("host_cpu_capacity_cores")
}

func hostMemory() string {
	return hostGauge("host_memory_usage_bytes") + " / " + hostGauge("host_memory_capacity_bytes")
}

func proxmoxFigures() []panel {
	return []panel{
		figure("Quorum", "Whether any exporter sees a quorum. A standalone host always has one.", verdict("lost", "held"),
			proxmox.gauge("pve_cluster", "cluster_quorate")),
		figure("Hosts online", "Hosts that are online, in maintenance or not.", number(), sum(hostOnline(proxmox, "pve_host"))),
		figure("Guests running", "VMs and containers that are known to run.", number(), sum(guestGauge("guest_running"))).orElse(nothingToList),
		figure("Memory in use", "Over the hosts that report, as Proxmox shows it.", fullness(),
			sum(hostGauge("host_memory_usage_bytes"))+" / "+sum(hostGauge("host_memory_capacity_bytes"))),
		figure("Imbalance", "Spread of the hosts' loads. The HA balancer's default threshold is 30%.", ratio().colored("green").from(0.3, "orange"),
			proxmox.gauge("pve_cluster", "cluster_imbalance_ratio")).orElse("Needs two hosts"),
		guestsWithoutBackup(),
	}
}

func hostList() panel {
	return list("Hosts", "Given is the running guests' capacity over the host's. Pressure is the share of time in which tasks waited, on PVE 9 and later.",
		[]string{"pve_host"},
		column{"Online", verdict("no", "yes"), hostOnline(proxmox, "pve_host")},
		column{"Maintenance", yesOrNo(), hostGauge("host_maintenance")},
		column{"CPUs", number(), hostGauge("host_cpu_capacity_cores")},
		column{"CPU in use", fullness(), hostCPU()},
		column{"CPU given", ratio(), hostGauge("host_cpu_allocation_ratio")},
		column{"Memory", size(), hostGauge("host_memory_capacity_bytes")},
		column{"Memory used", size(), hostGauge("host_memory_usage_bytes")},
		column{"Memory in use", fullness(), hostMemory()},
		column{"Memory given", ratio(), hostGauge("host_memory_allocation_ratio")},
		column{"Worst pressure", pressure(), hostGauge("host_pressure_ratio", `stall="some"`)},
		column{"Root file system", fullness(), hostGauge("host_rootfs_usage_bytes") + " / " + hostGauge("host_rootfs_capacity_bytes")},
		column{"Uptime", duration(), "time() - " + hostGauge("host_boot_timestamp_seconds")},
	).sized(24, 7)
}

// eachStorage has a shared storage once, without a host.
func eachStorage(expr string) string {
	local := proxmox.series("storage_info", `shared="false"`)
	return fmt.Sprintf("(%s and on (storage) %s or on (storage) %s)", expr, local, by("max", "storage", expr))
}

const storageKey = "pve_host, storage"

func storageInUse() string {
	return eachStorage(proxmox.share(storageKey, "storage_usage_bytes", "storage_capacity_bytes"))
}

func storageList() panel {
	return list("Storages", "Active storages. A shared one appears once, without a host.",
		[]string{"storage", "pve_host"},
		column{"Size", size(), eachStorage(proxmox.gauge(storageKey, "storage_capacity_bytes"))},
		column{"Used", size(), eachStorage(proxmox.gauge(storageKey, "storage_usage_bytes"))},
		column{"In use", fullness(), storageInUse()},
	).sized(12, 8)
}

func storageBars() panel {
	return bars("Storage in use", "The ten fullest storages.", "{{storage}} {{pve_host}}", "topk(10, "+storageInUse()+")").sized(12, 8)
}

func hostGraphs() []panel {
	const ten = " The ten with the highest peak."
	busiest := func(expr string) line { return line{"{{pve_host}}", topTen(expr)} }
	return []panel{
		graph("Host CPU", "CPUs in use over the host's logical CPUs."+ten, ratio(), busiest(hostCPU())),
		graph("Host memory", "Memory in use over physical memory. It includes the ZFS cache."+ten, ratio(), busiest(hostMemory())),
		graph("Host pressure", "Share of time in which some tasks waited for the resource."+ten, ratio(),
			line{"{{pve_host}} {{resource}}", topTen(proxmox.gauge("pve_host, resource", "host_pressure_ratio", `stall="some"`))},
		).orElse(needsPVE9),
		graph("Host traffic", "On physical interfaces."+ten, bandwidth(),
			line{"{{pve_host}} in", topTen(proxmox.rate("pve_host", "host_network_receive_bytes_total"))},
			line{"{{pve_host}} out", topTen(proxmox.rate("pve_host", "host_network_transmit_bytes_total"))}),
		graph("Storages over time", "Space in use over the size."+ten, ratio(),
			line{"{{storage}} {{pve_host}}", topTen(storageInUse())}).sized(24, 8),
	}
}
