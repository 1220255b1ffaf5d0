package generator

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// The stack dashboard shows many clusters at once. A series that lacks one of
// the two labels belongs to the other layer, which anyLayer lets through.
const (
	allProxmox    scope = `pve_cluster=~"$pve_cluster"`
	allKubernetes scope = `kube_cluster=~"$kube_cluster"`
	bothLayers          = allProxmox + ", " + allKubernetes
	anyLayer      scope = `pve_cluster=~"$pve_cluster|", kube_cluster=~"$kube_cluster|"`
)

// The labels that tell objects apart across clusters.
const (
	hostKey  = "pve_cluster, pve_host"
	guestKey = "pve_cluster, vmid"
	nodeKey  = "kube_cluster, node"
	shareKey = "kube_cluster, " + hostKey
)

func stackBoard() Board {
	return Board{
		Name: "stack", title: "Stack", whyEmpty: noProxmox,
		variables: []*dashboard.QueryVariableBuilder{several(pveClusterVariable()), several(kubeClusterVariable())},
		rows: []row{
			{"What is wrong now, and what would the loss of each host cost?", append(stackFigures(),
				firingAlerts(), lostWithHosts(), hostLossCosts(), gapList(allProxmox).sized(24, 6), fatesByHost())},
			{"What stands on what", append(placementLists(), volumesOnOneHost().sized(14, 7), storageServers().sized(10, 7))},
			{"Capacity trends", capacityTrends()},
			{"Sources", sourceLists()},
		},
	}
}

// recorded selects a series of recording.rules.yml.
func (s scope) recorded(name string) string { return fmt.Sprintf("%s{%s}", name, s) }

func firing() string {
	return fmt.Sprintf(`ALERTS{alertname=~"Pvestack.+", alertstate="firing", severity!="none", %s}`, anyLayer)
}

// hostOnline is 1 or 0. A replica that is cut off thinks well of its own host,
// so the word of one that sees the host offline counts for more.
func hostOnline(s scope, key string) string {
	return fmt.Sprintf("%s * (1 - %s)", s.gauge(key, "host_state", `state="online"`), s.gauge(key, "host_state", `state="offline"`))
}

func stackFigures() []panel {
	expected := allProxmox.gauge(guestKey, "guest_expected_running")
	return []panel{
		figure("Alerts firing", "Alerts of pvestack's rules, inhibited and silenced ones included.", faults(),
			fmt.Sprintf(`count(%s) or 0 * group({__name__=~"pve_cluster:pvestack_hosts:count|node:pvestack_node_info:placed"})`, firing())).
			orElse(needsRules),
		figure("Parts down", "Parts of the sources that no exporter can read. What they would show is missing from these dashboards.", faults(),
			zeros(anyLayer.gauge("pve_cluster, kube_cluster, pbs_server, part", "source_up"))).orElse("No exporter is scraped"),
		figure("Clusters without quorum", "Proxmox clusters in which no exporter sees a quorum.", faults(),
			zeros(allProxmox.gauge("pve_cluster", "cluster_quorate"))),
		figure("Hosts not online", "Hosts that are offline or in an unknown state, in maintenance or not.", faults(),
			zeros(hostOnline(allProxmox, hostKey))),
		figure("Guests missing", "Guests that should run, by HA or onboot, and are not known to.", faults(),
			sum(fmt.Sprintf("%s * (1 - %s) or %[1]s", expected, allProxmox.gauge(guestKey, "guest_running")))).orElse(nothingToList),
		figure("Nodes not Ready", "Kubernetes nodes whose Ready condition is false or unknown.", faults(),
			zeros(allKubernetes.gauge(nodeKey, "node_condition", `condition="Ready"`, `status="true"`))).orElse(noKubernetes),
	}
}

func firingAlerts() panel {
	subjects := fmt.Sprintf(`label_join(%s, "subject", " ", %s)`, firing(),
		`"storage", "zpool", "datastore", "set", "fleet", "workload", "claim", "part", "resource", "condition", "what"`)
	return list("Firing alerts", "What pvestack's rules report now. docs/runbooks.md has a runbook for each alert.",
		[]string{"severity", "alertname", "name", "node", "subject", "pve_host", "vmid", "pve_cluster", "kube_cluster"},
		labelsOf(by("group", "severity, alertname, name, vmid, node, subject, "+shareKey, subjects)),
	).sized(14, 7).orElse("None, or the rules are not loaded")
}

func lostWithHosts() panel {
	guests := allProxmox.recorded("guest:pvestack_guest_info:last_seen")
	nodes := by("group", "node, vmid, "+shareKey, bothLayers.recorded("node:pvestack_placement_info:last_seen"))
	names := by("topk", guestKey, "1, "+by("group", "name, "+guestKey, guests))
	return list("Last seen on hosts that are down",
		"Guests and nodes on hosts that are not known to be online. It comes from the recording rules' history, so it outlasts the Kubernetes API "+
			"and the exporter. With no exporter left, every host is listed.",
		[]string{"pve_host", "name", "node", "vmid", "pve_cluster", "kube_cluster"},
		labelsOf(fmt.Sprintf("(%s * on (%s) group_left (name) %s or on (%[2]s) %[4]s) unless on (%[5]s) %[6]s == 1",
			nodes, guestKey, names, by("group", "name, vmid, "+hostKey, guests), hostKey, hostOnline(allProxmox, hostKey))),
	).sized(10, 7).orElse("None, or the rules are not loaded")
}

func hostLossCosts() panel {
	total := func(metric string) string { return by("sum", hostKey, bothLayers.gauge(shareKey, metric)) }
	worst := func(metric string, matchers ...string) string {
		return by("min", hostKey, bothLayers.gauge(shareKey, metric, matchers...))
	}
	workloads := by("count", hostKey, workloadsOnOneHost())
	return list("If this host were lost",
		"What stands on each host, and what would be left without it. Room is what the others have free less what must move: a sum that ignores "+
			"packing and affinity. With several Kubernetes clusters, the worst one is shown. An empty cell is unknown.",
		[]string{"pve_host", "pve_cluster"},
		column{"Online", verdict("no", "yes"), hostOnline(allProxmox, hostKey)},
		column{"Can be rebooted", answers(), rebootAnswer(allProxmox, hostKey)},
		column{"Guests", number(), by("sum", hostKey, allProxmox.gauge("kind, "+hostKey, "host_guests", `state="running"`))},
		column{"Nodes", number(), total("placement_nodes")},
		column{"Pods", number(), total("placement_pods")},
		column{"Game servers", number(), by("sum", hostKey, bothLayers.gauge("ops_state, "+shareKey, "placement_gameservers"))},
		column{"Quorum", verdict("lost", "kept"), allProxmox.gauge(hostKey, "host_loss_quorum_survives")},
		column{"Ceph", verdict("at risk", "kept"), allProxmox.gauge(hostKey, "host_loss_ceph_survives")},
		column{"Control plane", verdict("lost", "kept"), worst("host_loss_control_plane_survives")},
		column{"Workloads down", faults(), workloads + " or 0 * " + total("placement_pods")},
		column{"Workloads with one pod", number(), total("host_loss_single_pod_workloads")},
		column{"Room for HA guests", room(size()), allProxmox.gauge(hostKey, "host_loss_guest_headroom_bytes", `guests="ha"`)},
		column{"CPU room for pods", room(cores()), worst("host_loss_headroom", `resource="cpu"`)},
		column{"Memory room for pods", room(size()), worst("host_loss_headroom", `resource="memory"`)},
	)
}

func fatesByHost() panel {
	// A fate that nothing has is 0, on a host for which the metric is known.
	count := func(s scope, key, metric string, matchers ...string) string {
		return fmt.Sprintf("%s or 0 * %s", by("sum", hostKey, s.gauge(key, metric, matchers...)), by("group", hostKey, s.series(metric)))
	}
	pods := func(metric string, matchers ...string) string {
		return count(bothLayers, "fate, reason, "+shareKey, metric, matchers...)
	}
	return list("What would become of its pods and guests",
		"From a simulation of the scheduler, the Eviction API and HA. pvestack_exporter report --host and plan name the pods and guests. An empty cell is unknown.",
		[]string{"pve_host", "pve_cluster"},
		column{"Loss: pods move", number(), pods("host_loss_pods", `fate="moves"`)},
		column{"Loss: pods stay down", number(), pods("host_loss_pods", `fate=~"stays|gone|pending"`)},
		column{"Loss: no room", faults(), pods("host_loss_pods", `reason="resources"`)},
		column{"Loss: HA guests stuck", faults(), count(allProxmox, "fate, "+hostKey, "host_loss_guests", `fate="stuck"`)},
		column{"Drain: pods move", number(), pods("host_drain_pods", `fate="moves"`)},
		column{"Drain: refused", faults(), pods("host_drain_pods", `reason="budget"`)},
		column{"Drain: held by a volume", number(), pods("host_drain_pods", `reason="volume"`)},
		column{"Drain: open", number(), pods("host_drain_pods", `fate=~"may_move|unknown"`)},
	).orElse("Needs the placement collector")
}

func workloadsOnOneHost() string {
	return bothLayers.gauge("namespace, workload_kind, workload, "+shareKey, "host_loss_workload_down")
}

func placementLists() []panel {
	placed := bothLayers.newest(nodeKey, "vmid, method, "+hostKey, "placement_info")
	return []panel{
		list("Nodes and their guests", "The guest and host that each node runs in. Unbacked memory is what the node advertises above its guest's guarantee.",
			[]string{"node", "name", "pve_host", "method", "vmid", "kube_cluster", "pve_cluster"},
			labelsOf(fmt.Sprintf("%s * on (%s) group_left (name) %s", placed, guestKey, allProxmox.newest(guestKey, "name", "guest_info"))),
			column{"Unbacked memory", size().colored("green").from(1, "orange"), fmt.Sprintf("%s and on (%s) %s",
				allKubernetes.gauge(nodeKey, "node_memory_unbacked_bytes"), nodeKey, bothLayers.series("placement_info"))},
		).orElse(noPlacement),
		list("Workloads on one host", "Workloads of two or more pods that serve from one host alone.",
			[]string{"workload", "namespace", "workload_kind", "pve_host", "kube_cluster", "pve_cluster"},
			labelsOf(workloadsOnOneHost()),
		).sized(16, 8).orElse(nothingToList),
		list("Nodes without a guest", "Nodes that are tied to no guest, and why. not_found is normal for bare metal.",
			[]string{"node", "reason", "kube_cluster"},
			labelsOf(allKubernetes.newest(nodeKey, "reason", "placement_unmatched")),
		).sized(8, 8).orElse(nothingToList),
	}
}

func capacityTrends() []panel {
	share := func(part, whole string) string {
		return allProxmox.recorded("pve_cluster:pvestack_"+part+":sum") + " / " + allProxmox.recorded("pve_cluster:pvestack_"+whole+":sum")
	}
	return []panel{
		graph("Proxmox capacity in use", "Over the hosts that report, with shared storage counted once. From the recording rules.", ratio(),
			line{"{{pve_cluster}} CPU", share("host_cpu_usage_cores", "host_cpu_capacity_cores")},
			line{"{{pve_cluster}} memory", share("host_memory_usage_bytes", "host_memory_capacity_bytes")},
			line{"{{pve_cluster}} memory given to guests", share("running_guest_memory_capacity_bytes", "host_memory_capacity_bytes")},
			line{"{{pve_cluster}} storage", share("storage_usage_bytes", "storage_capacity_bytes")},
		).orElse("Needs Proxmox and the recording rules"),
		graph("Kubernetes capacity requested", "Requests over allocatable, for all nodes. From the recording rules.", ratio(),
			line{"{{kube_cluster}} {{resource}}", fmt.Sprintf("%s / (%s > 0)",
				allKubernetes.recorded("kube_cluster:pvestack_node_resource_requests:sum"),
				allKubernetes.recorded("kube_cluster:pvestack_node_resource_allocatable:sum"))},
		).orElse("Needs Kubernetes and the recording rules"),
	}
}

func sourceLists() []panel {
	const key = "source, part, pve_cluster, kube_cluster, pbs_server"
	return []panel{
		list("Parts of the sources", "A part is up while any exporter can read it. The exporter's log gives the cause of a failure.",
			[]string{"part", "source", "pve_cluster", "kube_cluster", "pbs_server"},
			column{"Up", verdict("no", "yes"), anyLayer.gauge(key, "source_up")},
		).sized(12, 8).orElse("No exporter is scraped"),
		list("Parts that are skipped", "What these would show is missing. With the reason unsupported, most need the API in place of the files.",
			[]string{"part", "reason", "source", "pve_cluster", "kube_cluster", "pbs_server"},
			labelsOf(anyLayer.gauge("reason, "+key, "source_part_skipped")),
		).sized(12, 8).orElse(nothingToList),
	}
}
