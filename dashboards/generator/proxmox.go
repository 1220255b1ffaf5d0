package generator

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const proxmox scope = `pve_cluster="$pve_cluster"`

func proxmoxBoard() Board {
	return Board{
		Name: "proxmox", title: "Proxmox",
		variables: []*dashboard.QueryVariableBuilder{pveClusterVariable()},
		rows: []row{
			{"Is anything running out, or failing?", slices.Concat(proxmoxFigures(), healthFigures(), []panel{hostList(), storageBars()})},
			{"Backups", []panel{backupList()}},
			{"Health", append([]panel{hostHealthList(), zfsList()}, cephPanels()...)},
			{"Hosts", hostGraphs()},
			{"Guests", append([]panel{guestList(), replicationList()}, guestGraphs()...)},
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

// named adds the guest's name and not its host, so that a migration splits no line.
func named(expr string) string {
	return fmt.Sprintf("%s * on (vmid) group_left (name) %s", expr, proxmox.newest("vmid", "name", "guest_info"))
}

func proxmoxFigures() []panel {
	return []panel{
		figure("Quorum", "Whether any exporter sees a quorum. A standalone host always has one.", verdict("lost", "held"),
			proxmox.gauge("pve_cluster", "cluster_quorate")),
		figure("Hosts online", "Hosts that are online, in maintenance or not.", number(), sum(hostOnline(proxmox, "pve_host"))),
		figure("Guests running", "VMs and containers that are known to run.", number(), sum(guestGauge("guest_running"))),
		figure("Memory in use", "Over the hosts that report, as Proxmox shows it.", fullness(),
			sum(hostGauge("host_memory_usage_bytes"))+" / "+sum(hostGauge("host_memory_capacity_bytes"))),
		figure("Imbalance", "Spread of the hosts' loads. The HA balancer's default threshold is 30%.", ratio().colored("green").from(0.3, "orange"),
			proxmox.gauge("pve_cluster", "cluster_imbalance_ratio")),
		figure("Guests without backup", "Guests that no working backup job covers, and that lack the no-backup tag.", chores(),
			zeros("("+needsBackup(guestGauge("guest_backup_scheduled"))+")")),
	}
}

func hostList() panel {
	return list("Hosts", "Given is the running guests' capacity over the host's. Pressure is the share of time in which tasks waited, on PVE 9 and later.",
		[]string{"pve_host"},
		column{"Online", verdict("no", "yes"), hostOnline(proxmox, "pve_host")},
		column{"Maintenance", yesOrNo(), hostGauge("host_maintenance")},
		column{"CPU in use", fullness(), hostCPU()},
		column{"CPU given", ratio(), hostGauge("host_cpu_allocation_ratio")},
		column{"Memory in use", fullness(), hostMemory()},
		column{"Memory given", ratio(), hostGauge("host_memory_allocation_ratio")},
		column{"Worst pressure", ratio().colored("green").from(0.1, "orange").from(0.4, "red"), hostGauge("host_pressure_ratio", `stall="some"`)},
		column{"Root file system", fullness(), hostGauge("host_rootfs_usage_bytes") + " / " + hostGauge("host_rootfs_capacity_bytes")},
		column{"Uptime", duration(), "time() - " + hostGauge("host_boot_timestamp_seconds")},
	).sized(24, 7)
}

func storageBars() panel {
	const key = "pve_host, storage"
	used := fmt.Sprintf("%s / (%s > 0)", proxmox.gauge(key, "storage_usage_bytes"), proxmox.gauge(key, "storage_capacity_bytes"))
	return bars("Storage in use", "Active storages, the fullest first. A shared one appears once, without a host.", "{{storage}} {{pve_host}}",
		fmt.Sprintf("%s and on (storage) %s or on (storage) %s", used, proxmox.series("storage_info", `shared="false"`), by("max", "storage", used)))
}

func hostGraphs() []panel {
	return []panel{
		graph("Host CPU", "CPUs in use over the host's logical CPUs.", ratio(), line{"{{pve_host}}", hostCPU()}),
		graph("Host memory", "Memory in use over physical memory. It includes the ZFS cache.", ratio(), line{"{{pve_host}}", hostMemory()}),
		graph("Host pressure", "Share of time in which some tasks waited for the resource. PVE 9 and later.", ratio(),
			line{"{{pve_host}} {{resource}}", proxmox.gauge("pve_host, resource", "host_pressure_ratio", `stall="some"`)}),
		graph("Host traffic", "On physical interfaces.", bandwidth(),
			line{"{{pve_host}} in", proxmox.rate("pve_host", "host_network_receive_bytes_total")},
			line{"{{pve_host}} out", proxmox.rate("pve_host", "host_network_transmit_bytes_total")}),
	}
}

func guestList() panel {
	return list("Guests", "All guests but templates. A healthy VM's memory in use often passes its capacity, so judge it by pressure.",
		[]string{"name", "pve_host", "kind", "vmid"},
		labelsOf(proxmox.newest("vmid", "name, pve_host, kind", "guest_info", `template="false"`)),
		column{"Running", yesOrNo(), guestGauge("guest_running")},
		column{"Should run", yesOrNo(), guestGauge("guest_expected_running")},
		column{"CPU in use", cores(), guestGauge("guest_cpu_usage_cores")},
		column{"Memory in use", size(), guestGauge("guest_memory_usage_bytes")},
		column{"Memory capacity", size(), guestGauge("guest_memory_capacity_bytes") + " unless on (vmid) " + proxmox.series("guest_info", `template="true"`)},
	).sized(24, 10)
}

func replicationList() panel {
	const key = "vmid, replication_job"
	return list("Replication", "Storage replication jobs. An empty cell under Last success is a job that has never worked, or whose state cannot be read.",
		[]string{"name", "pve_host", "target_host", "replication_job", "vmid"},
		labelsOf(named(proxmox.newest(key, "pve_host, target_host", "replication_info"))),
		column{"Enabled", yesOrNo(), proxmox.gauge(key, "replication_enabled")},
		column{"Failures", faults(), proxmox.gauge(key, "replication_consecutive_failures")},
		since("Last success", proxmox.gauge(key, "replication_last_sync_timestamp_seconds")),
	).sized(24, 6)
}

func guestGraphs() []panel {
	busiest := func(expr string) line { return line{"{{name}}", named("topk(10, " + expr + ")")} }
	both := func(in, out string) string { return proxmox.rate("vmid", in) + " + " + proxmox.rate("vmid", out) }
	return []panel{
		graph("Guest CPU", "The ten guests that use most at each moment.", cores(), busiest(guestGauge("guest_cpu_usage_cores"))),
		graph("Guest pressure", "The ten guests whose tasks wait most at each moment, for CPU, memory or I/O. PVE 9 and later.", ratio(),
			busiest(guestGauge("guest_pressure_ratio", `stall="some"`))),
		graph("Guest traffic", "Received and sent, for the ten busiest guests at each moment.", bandwidth(),
			busiest(both("guest_network_receive_bytes_total", "guest_network_transmit_bytes_total"))),
		graph("Guest disk I/O", "Read and written, for the ten busiest guests at each moment.", bandwidth(),
			busiest(both("guest_disk_read_bytes_total", "guest_disk_written_bytes_total"))),
	}
}
