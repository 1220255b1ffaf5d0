package generator

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const kubernetes scope = `kube_cluster="$kube_cluster"`

// Matchers for the resources that every node has.
const (
	cpu    = `resource="cpu"`
	memory = `resource="memory"`
)

func kubernetesBoard() Board {
	return Board{
		Name: "kubernetes", title: "Kubernetes allocation", whyEmpty: noKubernetes,
		variables: []*dashboard.QueryVariableBuilder{kubeClusterVariable()},
		rows: []row{
			{"Where is there room for more pods?", append(kubernetesFigures(), nodeList())},
			{"Over time", allocationGraphs()},
			{"Details", append([]panel{oversizedNodes()}, allocationDetails()...)},
		},
	}
}

func nodeGauge(metric string, matchers ...string) string {
	return kubernetes.gauge("node", metric, matchers...)
}

func nodeReady() string { return nodeGauge("node_condition", `condition="Ready"`, `status="true"`) }

func kubernetesFigures() []panel {
	const noOpenNode = "No such node is known"
	requested := func(resource string) string {
		return sum(nodeGauge("node_resource_requests", resource)) + " / " + sum(nodeGauge("node_resource_allocatable", resource))
	}
	mostFree := func(resource string) string {
		return fmt.Sprintf("max(%s - %s and %s == 1 unless on (node) (%s == 1 or %s))",
			nodeGauge("node_resource_allocatable", resource), nodeGauge("node_resource_requests", resource), nodeReady(),
			kubernetes.series("node_unschedulable"), kubernetes.series("node_taint", `effect=~"NoSchedule|NoExecute"`))
	}
	return []panel{
		figure("Nodes Ready", "Nodes whose Ready condition is true.", number(), sum(nodeReady())),
		figure("Pods waiting", "Pods that are bound to no node.", faults(), kubernetes.gauge("kube_cluster", "unscheduled_pods")),
		figure("CPU requested", "Requests over allocatable for all nodes, as the scheduler counts them.", fullness(), requested(cpu)),
		figure("Memory requested", "Requests over allocatable for all nodes, as the scheduler counts them.", fullness(), requested(memory)),
		figure("Most free CPU", "The largest request that fits on one Ready node that is neither cordoned nor tainted.", cores(),
			mostFree(cpu)).orElse(noOpenNode),
		figure("Most free memory", "The largest request that fits on one Ready node that is neither cordoned nor tainted.", size(),
			mostFree(memory)).orElse(noOpenNode),
	}
}

func nodeList() panel {
	return list("Nodes", "All ratios are over allocatable. Use needs metrics.k8s.io. A missing limit adds nothing to the limits.",
		[]string{"node", "pve_host", "pve_cluster"},
		column{"Ready", verdict("no", "yes"), nodeReady()},
		column{"Cordoned", yesOrNo(), nodeGauge("node_unschedulable")},
		column{"CPU requested", fullness(), nodeGauge("node_resource_requests_ratio", cpu)},
		column{"CPU in use", fullness(), nodeGauge("node_resource_usage_ratio", cpu)},
		column{"CPU limits", ratio(), nodeGauge("node_resource_limits_ratio", cpu)},
		column{"Memory requested", fullness(), nodeGauge("node_resource_requests_ratio", memory)},
		column{"Memory in use", fullness(), nodeGauge("node_resource_usage_ratio", memory)},
		column{"Memory limits", ratio(), nodeGauge("node_resource_limits_ratio", memory)},
		column{"Pod slots", fullness(), nodeGauge("node_pods_ratio")},
		column{"Pods without memory limit", number(), nodeGauge("node_pods_without_limit", memory)},
		labelsOf(kubernetes.newest("node", anyHost, "placement_info")),
	).sized(24, 14)
}

func allocationGraphs() []panel {
	totals := func(resource string) []line {
		return []line{
			{"allocatable", sum(nodeGauge("node_resource_allocatable", resource))},
			{"requested", sum(nodeGauge("node_resource_requests", resource))},
			{"in use", sum(nodeGauge("node_resource_usage", resource))},
			{"wanted by waiting pods", kubernetes.gauge("kube_cluster", "unscheduled_resource_requests", resource)},
		}
	}
	return []panel{
		graph("CPU", "For all nodes. A wide gap between requested and in use is room that the scheduler cannot give away.", cores(), totals(cpu)...),
		graph("Memory", "For all nodes. In use is the working set, from metrics.k8s.io.", size(), totals(memory)...),
		graph("CPU requested by node", "Requests over allocatable, for the ten nodes with the highest peak.", ratio(),
			line{"{{node}}", topTen(nodeGauge("node_resource_requests_ratio", cpu))}),
		graph("Memory requested by node", "Requests over allocatable, for the ten nodes with the highest peak.", ratio(),
			line{"{{node}}", topTen(nodeGauge("node_resource_requests_ratio", memory))}),
	}
}

func oversizedNodes() panel {
	given := func(resource string) string { return nodeGauge("node_resource_allocatable", resource) }
	requested := func(resource string) string { return kubernetes.peak("node", "node_resource_requests", resource) }
	used := func(resource string) string { return kubernetes.peak("node", "node_resource_usage", resource) }
	spare := func(resource string) string {
		return fmt.Sprintf("%s > 2 * %s unless %[1]s <= 2 * %[3]s", given(resource), requested(resource), used(resource))
	}
	oversized := func(expr string) string {
		return fmt.Sprintf("%s and on (node) (%s or %s)", expr, spare(cpu), spare(memory))
	}
	return list("Oversized nodes", "Nodes whose peaks of requests and of use in the time range are both under half of their allocatable "+
		"CPU or memory. Use needs metrics.k8s.io. Keep the room that the loss of a host takes: the stack dashboard shows it.",
		[]string{"node"},
		column{"CPU given", cores(), oversized(given(cpu))},
		column{"CPU requested, peak", cores(), oversized(requested(cpu))},
		column{"CPU in use, peak", cores(), oversized(used(cpu))},
		column{"Memory given", size(), oversized(given(memory))},
		column{"Memory requested, peak", size(), oversized(requested(memory))},
		column{"Memory in use, peak", size(), oversized(used(memory))},
	).orElse(nothingToList)
}

func allocationDetails() []panel {
	return []panel{
		list("Other resources", "GPUs, huge pages, ephemeral storage and the like, on the nodes where pods request them.",
			[]string{"node", "resource"},
			column{"Requested", fullness(), kubernetes.gauge("node, resource", "node_resource_requests_ratio", `resource!~"cpu|memory"`) + " > 0"},
		).sized(12, 8).orElse(nothingToList),
		list("Warnings about nodes", "Events of type Warning in the time range.",
			[]string{"node", "reason"},
			column{"Events", number(), "round(" + kubernetes.increase("$__range", "node, reason", "node_events_total", `severity="Warning"`) + ") > 0"},
		).sized(12, 8).orElse(nothingToList),
	}
}
