package generator

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const oneGuest = proxmox + `, vmid="$vmid"`

func guestBoard() Board {
	return Board{
		Name: "guest", title: "Guest", whyEmpty: "Not known to run",
		variables: []*dashboard.QueryVariableBuilder{pveClusterVariable(), guestVariable()},
		events:    []*dashboard.AnnotationQueryBuilder{guestMigrations(), guestStarts()},
		rows: []row{
			{"How is this guest?", append([]panel{guestFacts()}, guestFigures()...)},
			{"Use", oneGuestGraphs()},
			{"Backups and snapshots", []panel{
				backupList(oneGuest).sized(24, 4), backupsByStorage(oneGuest).sized(24, 5), guestSnapshots(), replicationList(oneGuest).sized(16, 5),
			}},
			{"HA and Kubernetes", []panel{guestHA(), nodesInGuest()}},
		},
	}
}

// guestVariable offers each guest as its name and VMID, and has the VMID as its value.
func guestVariable() *dashboard.QueryVariableBuilder {
	guests := fmt.Sprintf(`label_join(last_over_time(%s[$__range]), "title", " ", "name", "vmid")`,
		proxmox.series("guest_info", `template="false"`))
	return queryVariable("vmid", "Guest", "query_result("+by("group", "title", guests)+")").Regex(`/title="(?<text>.* (?<value>\d+))"/`)
}

func event(name, color, title, expr string) *dashboard.AnnotationQueryBuilder {
	return dashboard.NewAnnotationQueryBuilder().Name(name).Datasource(datasource()).Enable(true).
		IconColor(color).TitleFormat(title).Expr(expr)
}

// guestMigrations has a series while the guest is on a host that it was not on a moment before.
func guestMigrations() *dashboard.AnnotationQueryBuilder {
	now := oneGuest.series("guest_info")
	before := now + " offset $__rate_interval"
	return event("Migrations", "blue", "Moved to {{pve_host}}",
		by("group", "pve_host", fmt.Sprintf("%s unless on (pve_host) %s and on () %[2]s", now, before)))
}

func guestStarts() *dashboard.AnnotationQueryBuilder {
	return event("Restarts", "orange", "Started", "1000 * "+ofGuest("guest_start_timestamp_seconds")).
		UseValueForTime(true).
		TextFormat("The guest's process started, as it also does in a migration.")
}

func ofGuest(metric string, matchers ...string) string {
	return oneGuest.gauge("vmid", metric, matchers...)
}

func guestFacts() panel {
	return list("Guest", "Should run is HA's requested state, or else Starts at boot.",
		[]string{"name", "vmid", "kind", "pve_host", "state", "lock", "pool", "tags"},
		labelsOf(oneGuest.newest("vmid", "name, kind, pve_host, pool, tags", "guest_info")),
		labelsOf(oneGuest.newest("vmid", "state", "guest_state")),
		labelsOf(oneGuest.newest("vmid", "lock", "guest_lock")),
		column{"Should run", yesOrNo(), ofGuest("guest_expected_running")},
		column{"Starts at boot", yesOrNo(), ofGuest("guest_onboot")},
		column{"Protected", yesOrNo(), ofGuest("guest_protected")},
		column{"Agent answers", yesOrNo(), ofGuest("guest_agent_up")},
	).sized(24, 4).orElse("The guest is not listed now")
}

func guestFigures() []panel {
	return []panel{
		figure("Running", "Whether the guest's state is running.", yesOrNo(), ofGuest("guest_running")).orElse("Not known"),
		figure("Uptime", "Time since the guest's process started. A reboot from inside a VM does not reset it.", duration(),
			"time() - "+ofGuest("guest_start_timestamp_seconds")),
		figure("CPU in use", "Over the guest's CPUs.", ratio(), oneGuest.share("vmid", "guest_cpu_usage_cores", "guest_cpu_capacity_cores")),
		figure("Memory in use", "Over the guest's memory. A healthy VM often passes 100%, so judge it by pressure.", ratio(),
			oneGuest.share("vmid", "guest_memory_usage_bytes", "guest_memory_capacity_bytes")),
		figure("Fullest disk", "A container's root disk, or the fullest file system that a VM's agent lists.", fullness(),
			fmt.Sprintf("max(%s or %s)", oneGuest.share("vmid", "guest_disk_usage_bytes", "guest_disk_capacity_bytes"), filesystemsInUse()),
		).orElse(needsAgent),
		figure("Worst pressure", "Share of time in which tasks waited for CPU, memory or I/O.", pressure(),
			ofGuest("guest_pressure_ratio", `stall="some"`)).orElse(needsRunningPVE9),
	}
}

const (
	needsAgent       = "A VM needs --collector.agent"
	needsRunningPVE9 = "Needs a running guest on PVE 9"
)

func filesystemsInUse() string {
	return oneGuest.share("mountpoint", "guest_filesystem_usage_bytes", "guest_filesystem_capacity_bytes")
}

func oneGuestGraphs() []panel {
	rate := func(metric string) string { return oneGuest.rate("vmid", metric) }
	return []panel{
		graph("CPU", "The use includes QEMU's own work, so it can pass what is given.", cores(),
			line{"given", ofGuest("guest_cpu_capacity_cores")},
			line{"in use", ofGuest("guest_cpu_usage_cores")}),
		graph("Memory", "A VM without a balloon driver seems to use all that it has touched. What it takes on its host needs PVE 9.", size(),
			line{"given", ofGuest("guest_memory_capacity_bytes")},
			line{"in use", ofGuest("guest_memory_usage_bytes")},
			line{"taken on the host", ofGuest("guest_memory_host_usage_bytes")},
			line{"balloon floor", ofGuest("guest_memory_balloon_floor_bytes")}),
		graph("Pressure", "Share of time in which some tasks waited, as the host sees it.", ratio(),
			line{"{{resource}}", oneGuest.gauge("resource", "guest_pressure_ratio", `stall="some"`)}).sized(8, 8).orElse(needsRunningPVE9),
		graph("Traffic", "On all the guest's interfaces.", bandwidth(),
			line{"in", rate("guest_network_receive_bytes_total")},
			line{"out", rate("guest_network_transmit_bytes_total")}).sized(8, 8),
		graph("Disk I/O", "On all the guest's disks.", bandwidth(),
			line{"read", rate("guest_disk_read_bytes_total")},
			line{"written", rate("guest_disk_written_bytes_total")}).sized(8, 8),
		graph("Root disk", "A VM's boot disk, or a container's root disk. Proxmox knows the use of a container's only.", size(),
			line{"size", ofGuest("guest_disk_capacity_bytes")},
			line{"in use", ofGuest("guest_disk_usage_bytes")}),
		graph("File systems", "Share in use of the ten fullest that the VM's agent lists.", ratio(),
			line{"{{mountpoint}}", topTen(filesystemsInUse())}).orElse("Only for a VM, with --collector.agent"),
	}
}

func guestSnapshots() panel {
	return list("Snapshots", "An old snapshot holds on to space, and is no backup.",
		[]string{"vmid"},
		column{"Snapshots", number(), ofGuest("guest_snapshots")},
		since("Oldest", ofGuest("guest_oldest_snapshot_timestamp_seconds")),
	).sized(8, 5).orElse("Not looked up yet")
}

func guestHA() panel {
	requested := fmt.Sprintf(`label_replace(%s, "requested", "$1", "state", "(.*)")`,
		oneGuest.newest("vmid", "state", "guest_ha_requested_state"))
	return list("HA", "The state of the guest's HA service, and the one that HA is asked to keep.",
		[]string{"vmid", "state", "requested"},
		labelsOf(oneGuest.newest("vmid", "state", "guest_ha_state")),
		labelsOf(by("group", "vmid, requested", requested)),
	).sized(8, 5).orElse(noHA)
}

func nodesInGuest() panel {
	placed := oneGuest.newest(nodeKey, "method", "placement_info")
	ofNode := func(metric string, matchers ...string) string {
		return fmt.Sprintf("%s and on (%s) %s", anyKubernetes.gauge(nodeKey, metric, matchers...), nodeKey, placed)
	}
	return list("Kubernetes node", "The node that runs in this guest. Requests are over allocatable.",
		[]string{"node", "kube_cluster", "method"},
		labelsOf(placed),
		column{"Ready", verdict("no", "yes"), ofNode("node_condition", `condition="Ready"`, `status="true"`)},
		column{"Pods", number(), ofNode("node_pods")},
		column{"CPU requested", fullness(), ofNode("node_resource_requests_ratio", cpu)},
		column{"Memory requested", fullness(), ofNode("node_resource_requests_ratio", memory)},
	).sized(16, 5).orElse("No node is matched to this guest")
}
